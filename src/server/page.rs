//! The files that are built into the binary: the page, and the description of the API.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

const SCRIPT: &str = "text/javascript; charset=utf-8";

const FILES: [(&str, &str, &str); 14] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
    ("/api.js", SCRIPT, include_str!("page/api.js")),
    ("/app.js", SCRIPT, include_str!("page/app.js")),
    ("/capture.worklet.js", SCRIPT, include_str!("page/capture.worklet.js")),
    ("/dom.js", SCRIPT, include_str!("page/dom.js")),
    ("/library.js", SCRIPT, include_str!("page/library.js")),
    ("/live.js", SCRIPT, include_str!("page/live.js")),
    ("/player.js", SCRIPT, include_str!("page/player.js")),
    ("/plot.js", SCRIPT, include_str!("page/plot.js")),
    ("/recorder.js", SCRIPT, include_str!("page/recorder.js")),
    ("/results.js", SCRIPT, include_str!("page/results.js")),
    ("/api/openapi.json", "application/json", include_str!("openapi.json")),
];

pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.into_iter().fold(Router::new(), |router, (path, media_type, text)| {
        router.route(path, get(async move || ([(CONTENT_TYPE, media_type)], text)))
    })
}
