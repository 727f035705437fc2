//! Errors as a client sees them: JSON, with a code for programs and no local path.

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::{Error, NoTune};

#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Problem {
    #[serde(skip)]
    status: StatusCode,
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Option<String>,
    error: String,
    code: &'static str,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, error: impl ToString) -> Self {
        Self { status, query: None, error: error.to_string(), code }
    }

    pub fn bad_request(error: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", error)
    }

    pub fn not_found(error: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", error)
    }

    pub fn too_large(error: impl ToString) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", error)
    }

    pub fn busy() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", "the server is busy; try again in a moment")
    }

    pub fn internal() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "the server failed; its log has the cause")
    }

    /// What to tell a client of `error`. One that is not about the upload goes to `log` alone.
    pub fn of(error: Error, log: fn(&Error)) -> Self {
        let code = match &error {
            Error::NoTune(NoTune::Silent) => "silent",
            Error::NoTune(NoTune::Noise) => "noise",
            Error::NoTune(NoTune::TooShort) => "too_short",
            Error::NoTune(NoTune::OneNote) => "one_note",
            Error::Unreadable(_) => "unreadable",
            Error::Refused(_) => "refused_query",
            Error::TooLarge(_) => return Self::too_large(error),
            _ => {
                log(&error);
                return Self::internal();
            }
        };
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, code, error)
    }

    /// Names the query that failed, as `query --json` does.
    pub fn about(self, query: String) -> Self {
        Self { query: Some(query), ..self }
    }
}

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        Self::bad_request(rejection.body_text())
    }
}

impl From<PathRejection> for Problem {
    fn from(rejection: PathRejection) -> Self {
        Self::bad_request(rejection.body_text())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}
