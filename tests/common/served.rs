//! A running `qbhdb serve`, and a client of it, for the server's tests and `tools/soak`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use ureq::Agent;
use ureq::http::Response;

/// The process is killed when this is dropped.
pub struct Served {
    pub process: Child,
    pub url: String,
}

impl Served {
    /// Starts a `serve` command on a free port, and waits until it listens.
    pub fn start(command: &mut Command) -> Self {
        command.args(["--port", "0", "--json"]).stdout(Stdio::piped());
        let mut served = Self { process: command.spawn().expect("the binary starts"), url: String::new() };
        let line = BufReader::new(served.process.stdout.take().expect("a pipe")).lines().next();
        let line = line.and_then(Result::ok).expect("the server prints its address");
        let announced: Value = serde_json::from_str(&line).expect("a line of JSON");
        served.url = announced["url"].as_str().expect("an address").into();
        served
    }

    pub fn client(&self) -> Client {
        let agent = Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Client { agent, url: self.url.clone() }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Keeps its connection open between requests.
pub struct Client {
    pub agent: Agent,
    pub url: String,
}

/// A status, and the JSON that came with it.
pub type Reply = (u16, Value);

impl Client {
    pub fn get(&self, path: &str) -> Result<Reply, ureq::Error> {
        reply(self.agent.get(format!("{}{path}", self.url)).call()?)
    }

    pub fn post(&self, path: &str, body: &[u8]) -> Result<Reply, ureq::Error> {
        reply(self.agent.post(format!("{}{path}", self.url)).send(body)?)
    }
}

fn reply(mut response: Response<ureq::Body>) -> Result<Reply, ureq::Error> {
    let json = serde_json::from_slice(&response.body_mut().read_to_vec()?).map_err(std::io::Error::from)?;
    Ok((response.status().as_u16(), json))
}
