//! W3C trace context, as a message carries it.

use std::sync::Arc;

/// The longest `tracestate` that the W3C asks everybody to pass on.
const LONGEST_STATE: usize = 512;

/// Names one span of one trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TraceContext {
    pub(crate) trace: [u8; 16],
    pub(crate) span: [u8; 8],
    pub(crate) flags: u8,
    /// What vendors have added. It is printable ASCII.
    pub(crate) state: Option<Arc<str>>,
}

impl TraceContext {
    /// Reads a `traceparent` and a `tracestate`. A faulty state is left out.
    pub(crate) fn parse(parent: &str, state: Option<&str>) -> Option<Self> {
        let mut fields = parent.splitn(5, '-');
        let [version] = hex(fields.next()?)?;
        let (trace, span) = (hex(fields.next()?)?, hex(fields.next()?)?);
        let [flags] = hex(fields.next()?)?;
        // Only a later version may have further fields.
        let is_known = version != 0xff && (version > 0 || fields.next().is_none());
        let context = Self {
            trace,
            span,
            flags,
            state: None,
        };
        (is_known && trace != [0; 16] && span != [0; 8])
            .then(|| context.with_state(state.unwrap_or_default()))
    }

    pub(crate) fn with_state(self, state: &str) -> Self {
        let is_sound = (1..=LONGEST_STATE).contains(&state.len())
            && state.bytes().all(|it| matches!(it, b' '..=b'~'));
        let state = is_sound.then(|| state.into());
        Self { state, ..self }
    }

    pub(crate) fn traceparent(&self) -> String {
        let (trace, span) = (
            u128::from_be_bytes(self.trace),
            u64::from_be_bytes(self.span),
        );
        format!("00-{trace:032x}-{span:016x}-{:02x}", self.flags)
    }
}

/// Exactly so many bytes, in lower case.
fn hex<const N: usize>(text: &str) -> Option<[u8; N]> {
    let digit = |letter| match letter {
        b'0'..=b'9' => Some(letter - b'0'),
        b'a'..=b'f' => Some(letter - b'a' + 10),
        _ => None,
    };
    let mut bytes = [0; N];
    for (byte, &[high, low]) in bytes.iter_mut().zip(text.as_bytes().as_chunks().0) {
        *byte = digit(high)? << 4 | digit(low)?;
    }
    (text.len() == 2 * N).then_some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARENT: &str = "00-0123456789abcdef0123456789abcdef-00f067aa0ba902b7-01";

    #[test]
    fn only_a_sound_traceparent_is_read_and_a_later_version_is_read_as_this_one() {
        let read = |text: &str| TraceContext::parse(text, None).map(|it| it.traceparent());
        let later = format!("c{}-more-fields", &PARENT[1..]);
        assert_eq!(read(PARENT).as_deref(), Some(PARENT));
        assert_eq!(read(&later).as_deref(), Some(PARENT));
        let faulty = [
            String::new(),
            PARENT.to_uppercase(),
            PARENT[..54].to_owned(),
            format!("{PARENT}0"),
            format!("{PARENT}-00"),
            format!("ff{}", &PARENT[2..]),
            PARENT.replace("-01", "-+1"),
            PARENT.replace("ef-", "é-"),
            PARENT.replace("0123456789abcdef", &"0".repeat(16)),
            PARENT.replace("00f067aa0ba902b7", &"0".repeat(16)),
        ];
        for text in faulty {
            assert_eq!(read(&text), None, "{text}");
        }
    }

    #[test]
    fn a_faulty_tracestate_is_left_out() {
        let state = |text: &str| TraceContext::parse(PARENT, Some(text)).unwrap().state;
        assert_eq!(state("a=1, b=\"2\"").as_deref(), Some("a=1, b=\"2\""));
        for text in ["", "a=\0", "a=é", &"a".repeat(LONGEST_STATE + 1)] {
            assert_eq!(state(text), None, "{text}");
        }
    }
}
