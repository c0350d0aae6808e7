//! Runnable agents with their protocols.
