//! Threads for the work that blocks, behind a queue that refuses rather than grows.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crossbeam::channel::{self, Sender};
use tokio::sync::oneshot;

use super::problem::Problem;

type Job = Box<dyn FnOnce() + Send>;

/// The threads end when this is dropped.
pub(super) struct Workers(Sender<Job>);

impl Workers {
    pub fn start(threads: usize, waiting: usize) -> Self {
        let (sender, receiver) = channel::bounded::<Job>(waiting);
        for _ in 0..threads {
            let jobs = receiver.clone();
            // A panic costs its own request, and the thread goes on.
            std::thread::spawn(move || jobs.iter().for_each(|job| drop(catch_unwind(AssertUnwindSafe(job)))));
        }
        Self(sender)
    }

    /// Runs `job` in its turn, unless its client has gone by then.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (reply, replied) = oneshot::channel();
        let job = move || {
            if !reply.is_closed() {
                drop(reply.send(job()));
            }
        };
        self.0.try_send(Box::new(job)).map_err(|_| Problem::busy())?;
        replied.await.map_err(|_| Problem::internal())?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_fails_one_job_and_not_the_next() {
        let workers = Workers::start(1, 1);
        assert_eq!(workers.run::<()>(|| panic!("on purpose")).await, Err(Problem::internal()));
        assert_eq!(workers.run(|| Ok(7)).await, Ok(7));
    }
}
