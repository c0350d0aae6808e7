//! What the examples share. Run one with `cargo run --example purchase`.

/// An observer that prints each message once: when it is sent.
pub fn print_sent(message: &enact::Observation) {
    if message.is_sent() {
        println!("{message}");
    }
}
