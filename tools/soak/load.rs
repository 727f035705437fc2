//! Clients that query as fast as they are answered.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::served::Served;

/// Far shorter than the server asks for, to keep it overloaded.
const PAUSE_AFTER_503: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Tally {
    /// The round trip of each answered query.
    pub answered_ms: Vec<f64>,
    pub busy: u64,
    pub wrong: Vec<String>,
    /// Whatever was neither 200 nor 503, broken connections included.
    pub errors: Vec<String>,
}

/// Goes round `hums` while `goes_on` accepts the number of queries sent.
/// `is_right` gets a hum's position and its answer.
pub fn query(
    served: &Served,
    hums: &[&[u8]],
    clients: usize,
    goes_on: impl Fn(usize) -> bool + Sync,
    is_right: impl Fn(usize, &Value) -> bool + Sync,
) -> Tally {
    let (tally, sent) = (Mutex::new(Tally::default()), AtomicUsize::new(0));
    let tallied = || tally.lock().expect("no client panics");
    let run_client = || {
        let client = served.client();
        let turns = std::iter::repeat_with(|| sent.fetch_add(1, Ordering::Relaxed));
        for hum in turns.take_while(|&turn| goes_on(turn)).map(|turn| turn % hums.len()) {
            let started = Instant::now();
            match client.post("/api/query", hums[hum]) {
                Ok((200, answer)) if is_right(hum, &answer) => {
                    tallied().answered_ms.push(crate::milliseconds_since(started))
                }
                Ok((200, answer)) => tallied().wrong.push(format!("hum {hum}: {}", answer["matches"][0])),
                Ok((503, _)) => {
                    tallied().busy += 1;
                    std::thread::sleep(PAUSE_AFTER_503);
                }
                other => tallied().errors.push(format!("hum {hum}: {other:?}")),
            }
        }
    };
    std::thread::scope(|scope| (0..clients).for_each(|_| drop(scope.spawn(run_client))));
    std::mem::take(&mut tallied())
}
