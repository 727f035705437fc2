//! The melody of a mix, with no model.

use qbhdb::Melody;
use qbhdb::mix::Analyser;

use crate::band::{agreement, recording, sung};
use crate::common::Sandbox;
use crate::ffmpeg;

fn melody(wav: Vec<u8>, options: &str) -> Melody {
    let sandbox = Sandbox::new();
    sandbox.write("band.wav", wav);
    Analyser::without_models()
        .song(&ffmpeg(&sandbox, "band.wav", options, "song.wav"))
        .expect("a song")
        .melody
}

#[test]
fn the_lead_is_followed_however_the_mix_was_mastered() {
    let lead = sung("greensleeves", 30.0);
    for options in [
        "",
        "-ac 1",
        "-af volume=-45dB",
        "-af volume=12dB",
        "-af pan=stereo|c0=c0|c1=-1*c1",
        "-af pan=stereo|c1=c0",
    ] {
        let agreement = agreement(&melody(recording(&lead), options).lines[0], &lead);
        assert!(agreement > 0.75, "{options:?}: {agreement}");
    }
}

#[test]
fn a_long_recording_keeps_its_time() {
    let mut lead = sung("greensleeves", 30.0);
    lead.pitch = lead.pitch.repeat(25);
    lead.onset = lead.onset.repeat(25);
    let melody = melody(recording(&lead), "");
    let frames = lead.pitch.len();
    lead.pitch[..frames - 1000].fill(0.0);
    assert!(agreement(&melody.lines[0], &lead) > 0.75);
}

#[test]
fn the_melody_does_not_depend_on_the_number_of_threads() {
    let wav = recording(&sung("twinkle", 30.0));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| melody(wav.clone(), ""))
    });
    assert_eq!(one, three);
}
