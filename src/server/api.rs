//! The routes, as `openapi.json` describes them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::body::Body;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::problem::Problem;
use super::songs::PublicSong;
use super::{Shared, page};
use crate::search::HumStart;
use crate::{Hum, QueryOptions};

const MAX_TOP: usize = 100;
const MAX_EFFORT: f32 = 16.0;
const SONGS_PER_PAGE: usize = 50;
const MAX_SONGS_PER_PAGE: usize = 1000;

const COMMON_HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-cache"),
];

type App = State<Arc<Shared>>;
type Parameters<T> = Result<Query<T>, QueryRejection>;
type Reply = Result<Response, Problem>;

pub(super) fn router(shared: Arc<Shared>) -> Router {
    let wrong_method = "this address does not take that method; see /api/openapi.json";
    page::routes()
        .route("/api/query", post(query))
        .route("/api/songs", get(songs))
        .route("/api/songs/{id}", get(song))
        .route("/api/stats", get(stats))
        .route("/api/health", get(health))
        .fallback(async || Problem::not_found("there is nothing at this address; see /api/openapi.json"))
        .method_not_allowed_fallback(async move || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", wrong_method)
        })
        .layer(middleware::from_fn_with_state(shared.clone(), guard))
        .with_state(shared)
}

async fn guard(State(shared): App, request: Request, next: Next) -> impl IntoResponse {
    let response = if shared.hosts.allow(&request) {
        next.run(request).await
    } else {
        let error = "this server does not answer to that host name; start it with --allowed-host NAME";
        Problem::new(StatusCode::FORBIDDEN, "foreign_host", error).into_response()
    };
    (COMMON_HEADERS, response)
}

fn check_range<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: T,
    least: T,
    most: T,
) -> Result<T, Problem> {
    if least <= value && value <= most {
        return Ok(value);
    }
    Err(Problem::bad_request(format!("`{name}` must be from {least} to {most}")))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct QueryParameters {
    name: Option<String>,
    top: Option<usize>,
    effort: Option<f32>,
    priors: Option<bool>,
    from: Option<HumStart>,
    #[serde(default)]
    overlay: bool,
}

impl QueryParameters {
    fn options(&self) -> Result<QueryOptions, Problem> {
        let defaults = QueryOptions::default();
        Ok(QueryOptions {
            top: check_range("top", self.top.unwrap_or(defaults.top), 1, MAX_TOP)?,
            effort: check_range(
                "effort",
                self.effort.unwrap_or(defaults.effort),
                *QueryOptions::EFFORTS.start(),
                MAX_EFFORT,
            )?,
            priors: self.priors.unwrap_or(defaults.priors),
            from: self.from,
            overlays: self.overlay,
            ..defaults
        })
    }
}

#[derive(Serialize)]
struct Answered<'a> {
    query: &'a str,
    #[serde(flatten)]
    answer: crate::Answer,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

fn answer(shared: &Shared, name: &str, bytes: Vec<u8>, options: &QueryOptions) -> crate::Result<Response> {
    let hum = Hum::from_bytes_with(bytes, name.as_ref(), &|clip| shared.db.view().method().track(clip))?;
    let mut answer = shared.db.query(&hum, options)?;
    for found in &mut answer.matches {
        found.path = None;
        found.copies.iter_mut().for_each(|copy| copy.path = None);
    }
    Ok(Json(Answered { query: name, answer, warnings: hum.warnings }).into_response())
}

async fn query(
    State(shared): App,
    parameters: Parameters<QueryParameters>,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let Query(parameters) = parameters?;
    let options = parameters.options()?;
    if headers.get(header::CONTENT_TYPE).is_some_and(|value| value.as_bytes().starts_with(b"multipart/")) {
        return Err(Problem::bad_request(
            "send the file itself as the body, not a form: curl --data-binary @hum.wav",
        ));
    }
    let name = parameters.name.unwrap_or_else(|| "-".into());
    let (bytes, held) = shared.uploads.read(body).await?;
    let job = {
        let shared = shared.clone();
        move || {
            let _held = held;
            answer(&shared, &name, bytes, &options)
                .map_err(|error| Problem::of(error, shared.options.on_error).about(name))
        }
    };
    shared.queries.run(job).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SongsParameters {
    #[serde(default)]
    q: String,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

async fn songs(State(shared): App, parameters: Parameters<SongsParameters>) -> Reply {
    let Query(SongsParameters { q, offset, limit }) = parameters?;
    let limit = check_range("limit", limit.unwrap_or(SONGS_PER_PAGE), 1, MAX_SONGS_PER_PAGE)?;
    let page =
        read_catalogue(shared, move |shared| shared.songs.page(&shared.db.view(), &q, offset, limit)).await?;
    Ok(Json(page).into_response())
}

async fn song(State(shared): App, id: Result<Path<u64>, PathRejection>) -> Reply {
    let Path(id) = id?;
    let song = read_catalogue(shared, move |shared| shared.db.view().song(id)).await?;
    let song = song.ok_or_else(|| Problem::not_found(format!("there is no song with the id {id}")))?;
    Ok(Json(PublicSong::from(song)).into_response())
}

async fn read_catalogue<T: Send + 'static>(
    shared: Arc<Shared>,
    read: impl FnOnce(&Shared) -> crate::Result<T> + Send + 'static,
) -> Result<T, Problem> {
    let for_job = shared.clone();
    shared
        .listings
        .run(move || read(&for_job).map_err(|error| Problem::of(error, for_job.options.on_error)))
        .await
}

async fn stats(State(shared): App) -> Response {
    Json(shared.db.view().stats()).into_response()
}

async fn health(State(shared): App) -> Reply {
    if shared.stale.load(Ordering::Relaxed) {
        let error = "the database's latest commit cannot be read; the server's log has the cause";
        return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "stale", error));
    }
    Ok(Json(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") })).into_response())
}
