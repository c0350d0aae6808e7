//! What the examples share. Run one with `cargo run --example purchase`.

/// An observer that prints each message once: when it is sent.
pub fn print_sent(message: &enact::Observation) {
    if message.is_sent() {
        println!("{message}");
    }
}

/// The manual's code, compiled and run as doctests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }

    pages! {
        readme "README.md",
        tutorial "docs/tutorial.md",
        decisions "docs/decisions.md",
        kqml "docs/kqml.md",
        discovery "docs/discovery.md",
    }
}
