//! Names the song in a hum: the library in a few lines.
//!
//!     cargo run --release --example hum -- DATABASE HUM

use qbhdb::{Database, Hum, QueryOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [database, hum] = &arguments[..] else { return Err("usage: hum DATABASE HUM".into()) };

    let answer = Database::open(database)?.query(&Hum::from_file(hum)?, &QueryOptions::default())?;
    if !answer.confident {
        println!("No confident match. The closest songs:");
    }
    for found in answer.matches {
        println!("{:?} from {:.1} s, confidence {:.2}", found.name, found.start_s, found.confidence);
    }
    Ok(())
}
