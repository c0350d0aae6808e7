//! Any bytes are read the same however they are split, and what is read prints back.
//!
//! `cargo fuzz run --sanitizer none kqml -- -dict=fuzz/kqml.dict -max_total_time=600`

#![no_main]

use enact::kqml::{Message, Reader};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(bytes));

/// A fault is `None`, since how much of stray text an error quotes depends on the pieces.
fn read(bytes: &[u8], piece: usize) -> Vec<Option<Message>> {
    let mut reader = Reader::new();
    bytes.chunks(piece).for_each(|piece| reader.push(piece));
    reader.finish();
    std::iter::from_fn(|| reader.read().map(Result::ok)).collect()
}

fn check(bytes: &[u8]) {
    let whole = read(bytes, usize::MAX);
    assert_eq!(whole, read(bytes, 1));
    for message in whole.iter().flatten() {
        assert_eq!(message.to_string().parse().as_ref(), Ok(message));
    }
    let parsed = str::from_utf8(bytes)
        .ok()
        .and_then(|text| text.parse().ok());
    let alone = whole.first().filter(|_| whole.len() == 1);
    assert_eq!(parsed, alone.cloned().flatten());
}
