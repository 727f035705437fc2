//! `qbhdb serve`, as a client on loopback sees it.

#![cfg(feature = "server")]
#![allow(clippy::unwrap_used)]

mod api;
#[path = "../common/mod.rs"]
mod common;
mod guards;
mod schema;
#[path = "../common/served.rs"]
mod served;

use std::time::{Duration, Instant};

use common::Sandbox;
use served::Served;

/// Only a fault makes a test wait this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A server of the demo's tunes.
fn serve(flags: &[&str]) -> (Sandbox, Served) {
    let sandbox = Sandbox::with_tunes();
    let served = Served::start(sandbox.command(&["serve"]).args(flags));
    (sandbox, served)
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never came to hold");
        std::thread::sleep(Duration::from_millis(20));
    }
}
