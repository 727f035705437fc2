//! The methods that a database can be built with: ours, and two published ones to compare it to.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::contour::Contour;
use crate::index::{IndexParams, Posting};
use crate::read::Song;
use crate::{Error, Result};

/// How a database indexes and searches. It is chosen when the database is created.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// This crate's own method.
    #[default]
    Native,
}

impl Method {
    /// The method's name, as `ingest --method` takes it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Native => "native",
        }
    }

    /// The method called `name`.
    pub fn by_name(name: &str) -> Result<Self> {
        match name {
            "native" => Ok(Self::Native),
            _ => Err(Error::Refused(format!("there is no method {name:?}; choose native, mlsh or sax"))),
        }
    }

    /// What the method stores for `song`, read from `path`, besides its contours.
    pub fn payload(&self, _path: &Path, _song: &Song) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// Appends the postings of a melody whose lines are numbered from `first_line`.
    pub fn postings(
        &self,
        params: &IndexParams,
        contours: &[Contour<'_>],
        _payload: &[u8],
        first_line: u32,
        postings: &mut Vec<Posting>,
    ) {
        for (&contour, line) in contours.iter().zip(first_line..) {
            params.postings(contour, line, postings);
        }
    }
}

/// Answers `hum` by the method of `view`.
pub(crate) fn search(
    view: &crate::store::View,
    hum: &crate::Hum,
    options: &crate::QueryOptions,
) -> Result<crate::Answer> {
    match view.method() {
        Method::Native => crate::search::search(view, &hum.line, options),
    }
}
