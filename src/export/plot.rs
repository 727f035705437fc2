//! SVG plots of pitch against time.

use crate::Answer;
use crate::melody::{FRAME_S, Melody};

const WIDTH: f64 = 960.0;
const LEFT: f64 = 48.0;
const RIGHT: f64 = WIDTH - 16.0;
const PANEL_HEIGHT: f64 = 210.0;
/// Where the curves lie in a panel, below its caption and above its time labels.
const TOP: f64 = 34.0;
const BOTTOM: f64 = PANEL_HEIGHT - 26.0;
const SECONDS_A_PANEL: f64 = 30.0;
const COLOURS: [&str; 4] = ["#1f6fb2", "#d9480f", "#2b8a3e", "#862e9c"];

/// Pitches, one every `step_s`, under a caption. The first curve is drawn widest.
struct Panel {
    caption: String,
    start_s: f64,
    step_s: f64,
    steps: usize,
    curves: Vec<Vec<Option<f32>>>,
}

/// A plot of the hum over each match that has an [`Overlay`](crate::search::Overlay).
pub fn answer_plot(answer: &Answer) -> String {
    let panels = answer.matches.iter().filter_map(|found| {
        let overlay = found.overlay.as_ref()?;
        let title = found.title.as_ref().map(|title| format!(" ({title})")).unwrap_or_default();
        Some(Panel {
            caption: format!(
                "{}. {}{title}: confidence {:.2}, {:+.1} semitones, tempo ×{:.2}",
                found.rank, found.name, found.confidence, found.transpose, found.tempo
            ),
            start_s: found.start_s.into(),
            step_s: overlay.step_s.into(),
            steps: overlay.song.len(),
            curves: vec![overlay.song.clone(), overlay.hum.clone()],
        })
    });
    document(&panels.collect::<Vec<_>>(), &["song".into(), "hum".into()])
}

/// A plot of every line of `melody`, in rows of half a minute.
pub fn melody_plot(melody: &Melody, caption: &str) -> String {
    let frames = melody.lines.iter().map(|line| line.pitch.len()).max().unwrap_or(0);
    let steps = frames.clamp(1, (SECONDS_A_PANEL / FRAME_S) as usize);
    let panel = |first: usize| {
        let curve = |pitches: &[f32]| {
            let shown = pitches.get(first..).unwrap_or_default().iter().take(steps);
            shown.map(|&pitch| (pitch > 0.0).then_some(pitch)).collect()
        };
        Panel {
            caption: if first == 0 { caption.into() } else { String::new() },
            start_s: first as f64 * FRAME_S,
            step_s: FRAME_S,
            steps,
            curves: melody.lines.iter().map(|line| curve(&line.pitch)).collect(),
        }
    };
    let legend: Vec<String> = (1..=melody.lines.len()).map(|rank| format!("line {rank}")).collect();
    document(&(0..frames).step_by(steps).map(panel).collect::<Vec<_>>(), &legend)
}

fn document(panels: &[Panel], legend: &[String]) -> String {
    let height = PANEL_HEIGHT * panels.len() as f64 + 24.0;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' viewBox='0 0 {WIDTH} {height}' \
         font-family='sans-serif' font-size='11'>\n<rect width='100%' height='100%' fill='white'/>\n"
    );
    for (at, (name, colour)) in legend.iter().zip(COLOURS.iter().cycle()).enumerate() {
        let x = LEFT + 70.0 * at as f64;
        svg += &format!("<text x='{x}' y='18' font-size='13' fill='{colour}'>━ {name}</text>\n");
    }
    for (row, panel) in panels.iter().enumerate() {
        svg += &format!(
            "<g transform='translate(0 {})'>\n{}</g>\n",
            20.0 + PANEL_HEIGHT * row as f64,
            panel.draw()
        );
    }
    svg + "</svg>\n"
}

impl Panel {
    fn draw(&self) -> String {
        let pitches = || self.curves.iter().flatten().flatten().copied();
        let low = pitches().reduce(f32::min).unwrap_or(60.0).floor() - 2.0;
        let high = (pitches().fold(low, f32::max).ceil() + 2.0).max(low + 12.0);
        let x = |step: f64| LEFT + (RIGHT - LEFT) * step / self.steps.max(1) as f64;
        let y = |pitch: f32| BOTTOM - (BOTTOM - TOP) * f64::from((pitch - low) / (high - low));

        let mut svg = format!("<text x='{LEFT}' y='24' font-size='13'>{}</text>\n", escaped(&self.caption));
        for key in low as i32..=high as i32 {
            let name = match key.rem_euclid(12) {
                0 => "C",
                4 if high - low < 40.0 => "E",
                7 if high - low < 40.0 => "G",
                _ => continue,
            };
            let y = y(key as f32);
            svg += &format!("<path d='M{LEFT} {y:.1}H{RIGHT}' stroke='#ddd'/>");
            svg += &format!("<text x='16' y='{:.1}' fill='#555'>{name}{}</text>\n", y + 4.0, key / 12 - 1);
        }
        let span_s = self.steps as f64 * self.step_s;
        let ticks = (self.start_s.ceil() as usize..=(self.start_s + span_s) as usize)
            .filter(|second| second.is_multiple_of(1 + span_s as usize / 16));
        for second in ticks {
            let (x, y) = (x((second as f64 - self.start_s) / self.step_s), BOTTOM + 16.0);
            let (minute, second) = (second / 60, second % 60);
            svg += &format!("<path d='M{x:.1} {TOP}V{BOTTOM}' stroke='#eee'/>");
            svg += &format!(
                "<text x='{x:.1}' y='{y}' text-anchor='middle' fill='#555'>{minute}:{second:02}</text>\n"
            );
        }
        for (rank, (curve, colour)) in self.curves.iter().zip(COLOURS.iter().cycle()).enumerate() {
            let mut path = String::new();
            for (step, pitch) in curve.iter().enumerate().filter_map(|(step, pitch)| Some((step, (*pitch)?)))
            {
                let pen = if step > 0 && curve[step - 1].is_some() { 'L' } else { 'M' };
                path += &format!("{pen}{:.1} {:.1}H{:.1}", x(step as f64), y(pitch), x(step as f64 + 0.8));
            }
            let width = if rank == 0 { 3.0 } else { 1.5 };
            svg += &format!(
                "<path d='{path}' fill='none' stroke='{colour}' stroke-width='{width}' stroke-linejoin='round'/>\n"
            );
        }
        svg
    }
}

/// `text` as the content of an XML element, which has no way to spell a control character.
fn escaped(text: &str) -> String {
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_forbidden, "\u{fffd}")
}
