//! New keys, and the runtime's one source of randomness.

use std::cell::RefCell;

use serde_json::Value as Json;
use uuid::Uuid;

thread_local! {
    /// Set while a simulation runs on this thread, so that its seed decides everything.
    static SEEDED: RefCell<Option<fastrand::Rng>> = const { RefCell::new(None) };
}

/// Makes a key that no agent has used: a version 7 UUID, as whichever type the key has.
///
/// An `int` key gets 63 random bits. In a simulation, keys follow from the seed.
///
/// ```
/// let (a, b): (enact::Uuid, enact::Uuid) = (enact::fresh(), enact::fresh());
/// assert_ne!(a, b);
/// ```
#[must_use]
pub fn fresh<T: Fresh>() -> T {
    T::from_uuid(match seeded() {
        Some(bits) => uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid(),
        None => Uuid::now_v7(),
    })
}

/// A type that [`fresh`] can make. Implement it for a key type of your own.
pub trait Fresh {
    /// Makes a key that differs for each `uuid`.
    fn from_uuid(uuid: Uuid) -> Self;
}

impl Fresh for Uuid {
    fn from_uuid(uuid: Uuid) -> Self {
        uuid
    }
}

impl Fresh for String {
    fn from_uuid(uuid: Uuid) -> Self {
        uuid.into()
    }
}

impl Fresh for Json {
    fn from_uuid(uuid: Uuid) -> Self {
        Self::String(uuid.into())
    }
}

impl Fresh for super::Bytes {
    fn from_uuid(uuid: Uuid) -> Self {
        Self(uuid.into())
    }
}

impl Fresh for i64 {
    fn from_uuid(uuid: Uuid) -> Self {
        let (high, low) = uuid.as_u64_pair();
        (high ^ low).cast_signed() & Self::MAX
    }
}

impl Fresh for rust_decimal::Decimal {
    fn from_uuid(uuid: Uuid) -> Self {
        i64::from_uuid(uuid).into()
    }
}

fn seeded() -> Option<u128> {
    SEEDED.with_borrow_mut(|rng| rng.as_mut().map(|rng| rng.u128(..)))
}

/// A generator for what need not be secret, such as jitter.
pub(crate) fn random() -> fastrand::Rng {
    fastrand::Rng::with_seed(fresh::<i64>().cast_unsigned())
}

/// Runs `run` with this thread's keys and generators following from `seed`.
#[cfg(feature = "sim")]
pub(crate) fn with_seed<T>(seed: u64, run: impl FnOnce() -> T) -> T {
    struct Restore(Option<fastrand::Rng>);

    impl Drop for Restore {
        fn drop(&mut self) {
            SEEDED.set(self.0.take());
        }
    }

    let _restore = Restore(SEEDED.replace(Some(fastrand::Rng::with_seed(seed))));
    run()
}
