//! Tracks the pitch of one voice.
