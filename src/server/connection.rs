//! The life of a connection: accepted, served while it keeps up, and closed so that its last answer arrives.

use std::io;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::http::header::CONNECTION;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::ServerOptions;
use super::problem::Problem;

/// Connections past the limit that are kept to be told so. Further ones wait in the kernel's backlog.
const TURNED_AWAY_AT_ONCE: usize = 128;

/// How long a closing connection's input is discarded.
const LINGER: Duration = Duration::from_secs(2);

/// The pause after a failed accept, which mostly means that file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// The most that is buffered for a connection, and so the largest head of a request.
const BUFFER_BYTES: usize = 128 << 10;

pub(super) async fn accept(
    listener: std::net::TcpListener,
    router: Router,
    options: &ServerOptions,
    shutdown: impl Future<Output = ()>,
) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    let full = Router::new().fallback(async || ([(CONNECTION, "close")], Problem::busy()));
    let (running, stopping) = watch::channel(());
    let (mut served, mut turned_away) = (JoinSet::new(), JoinSet::new());
    let mut shutdown = pin!(shutdown);
    loop {
        let has_room = served.len() < options.max_connections;
        tokio::select! {
            biased;
            () = &mut shutdown => break,
            Some(_) = served.join_next() => {}
            Some(_) = turned_away.join_next() => {}
            accepted = listener.accept(), if has_room || turned_away.len() < TURNED_AWAY_AT_ONCE => {
                let Ok((stream, _)) = accepted else {
                    sleep(ACCEPT_PAUSE).await;
                    continue;
                };
                let (tasks, router) = if has_room { (&mut served, &router) } else { (&mut turned_away, &full) };
                tasks.spawn(serve(stream, router.clone(), options.timeout, stopping.clone()));
            }
        }
    }
    drop((listener, running));
    // Whatever outlasts the time-out is cut off as the set is dropped.
    let _ = timeout(options.timeout, async { while served.join_next().await.is_some() {} }).await;
    Ok(())
}

async fn serve(
    mut stream: TcpStream,
    router: Router,
    patience: Duration,
    stopping: watch::Receiver<()>,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    answer_requests(&mut stream, router, patience, stopping.clone()).await;
    stream.shutdown().await?;
    // Closing with input unread resets the connection, and a client that is still uploading would lose its 413.
    if stopping.has_changed().is_ok() {
        timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await??;
    }
    Ok(())
}

/// Ends when the client has kept us waiting for `patience` between requests: idle, slow to send a
/// head or slow to read an answer. Inside a request, the upload has its own deadline.
async fn answer_requests(
    stream: &mut TcpStream,
    router: Router,
    patience: Duration,
    mut stopping: watch::Receiver<()>,
) {
    let router = TowerToHyperService::new(router);
    let (set_busy, mut busy) = watch::channel(false);
    let service = service_fn(|request| async {
        set_busy.send_replace(true);
        let response = router.call(request).await;
        set_busy.send_replace(false);
        response
    });
    let connection =
        http1::Builder::new().max_buf_size(BUFFER_BYTES).serve_connection(TokioIo::new(stream), service);
    let mut connection = pin!(connection);
    let mut running = true;
    loop {
        let idle = !*busy.borrow_and_update();
        tokio::select! {
            biased;
            _ = &mut connection => return,
            _ = busy.changed() => {}
            _ = stopping.changed(), if running => {
                running = false;
                connection.as_mut().graceful_shutdown();
            }
            () = sleep(patience), if idle => return,
        }
    }
}
