//! A sound file's title, artist and album.

use std::io::{self, Read, Seek};

use symphonia::core::meta::{Metadata, RawValue, StandardTag};

use crate::read::{HEAD_BYTES, Tags, tag};

const MATROSKA: &[u8] = b"\x1a\x45\xdf\xa3";
const MATROSKA_INFO: &[u8] = b"\x15\x49\xa9\x66";
const MATROSKA_TITLE: u64 = 0x3ba9;

/// `tags` and those of `log`. Later tags win, which puts ID3v2 before the clipped text of ID3v1.
pub(super) fn read(mut log: Metadata<'_>, mut tags: Tags) -> Tags {
    let mut album_artist = None;
    while let Some(revision) = log.current() {
        let of_tracks = revision.per_track.iter().flat_map(|track| &track.metadata.tags);
        for found in of_tracks.chain(&revision.media.tags).rev() {
            let (field, text) = match (&found.std, &found.raw.value) {
                (Some(StandardTag::TrackTitle(text)), _) => (&mut tags.title, text),
                (Some(StandardTag::Artist(text)), _) => (&mut tags.artist, text),
                (Some(StandardTag::Album(text)), _) => (&mut tags.album, text),
                (Some(StandardTag::AlbumArtist(text)), _) => (&mut album_artist, text),
                // Matroska has no such tag, but ffmpeg writes it.
                (None, RawValue::String(text)) if found.raw.key.rsplit('@').next() == Some("ALBUM") => {
                    (&mut tags.album, text)
                }
                _ => continue,
            };
            *field = tag(text).or(field.take());
        }
        if log.pop().is_none() {
            break;
        }
    }
    Tags { artist: tags.artist.or(album_artist), ..tags }
}

/// The title in the header of a WebM or Matroska file, which the demuxer keeps to itself.
pub(super) fn matroska_title(source: &mut (impl Read + Seek)) -> io::Result<Option<String>> {
    let mut head = Vec::new();
    source.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    source.rewind()?;
    // The first mention of the header may be in the table of contents.
    let info_at = head.windows(4).rposition(|id| id == MATROSKA_INFO).filter(|_| head.starts_with(MATROSKA));
    Ok(info_at.and_then(|at| {
        let (_, mut fields) = element(&mut &head[at..])?;
        let (_, title) =
            std::iter::from_fn(|| element(&mut fields)).find(|field| field.0 == MATROSKA_TITLE)?;
        tag(&String::from_utf8_lossy(title))
    }))
}

/// Takes an EBML element off `bytes`, and returns its id and its content.
fn element<'a>(bytes: &mut &'a [u8]) -> Option<(u64, &'a [u8])> {
    let mut number = || {
        let len = bytes.first()?.checked_ilog2().map(|marker| 8 - marker as usize)?;
        let number = bytes.split_off(..len)?.iter().fold(0, |high, &low| high << 8 | u64::from(low));
        Some(number ^ (1 << (7 * len)))
    };
    let (id, size) = (number()?, number()?);
    Some((id, bytes.split_off(..size as usize)?))
}
