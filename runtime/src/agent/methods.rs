//! The methods of a role's trait, as the agent calls them.

use std::any::TypeId;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;

use super::call::Call;
use super::enactment::Enactment;
use crate::Result;
use crate::engine::Step;
use crate::typed::Role;
use crate::typed::values::Read;

pub(crate) type Running<'a> = BoxFuture<'a, Result<()>>;

/// A method of `T`'s. None of it runs until its future is polled.
pub type Handler<T> = Box<dyn for<'a> Fn(&'a T, &'a Call<'a>) -> Running<'a> + Send + Sync>;

/// Finds the methods of the role's trait.
#[diagnostic::on_unimplemented(message = "`{T}` does not implement the trait of the role `{Self}`")]
pub trait Plays<T>: Role {
    /// `None` if the role has no such handler, or `T` does not implement it.
    fn handler(step: Step, message: usize) -> Option<Handler<T>>;
}

/// Names the type of a method's future, which borrows the arguments.
pub trait Method<'a, T, M, R, S>: Copy + Send + Sync + 'static {
    type Future: Future<Output = Result<()>> + Send + 'a;

    fn run(self, handlers: &'a T, values: &'a M, e: Enactment<'a, R, S>) -> Self::Future;
}

impl<'a, T: 'a, M: 'a, R, S, F, Run> Method<'a, T, M, R, S> for F
where
    F: Fn(&'a T, &'a M, Enactment<'a, R, S>) -> Run + Copy + Send + Sync + 'static,
    Run: Future<Output = Result<()>> + Send + 'a,
{
    type Future = Run;

    fn run(self, handlers: &'a T, values: &'a M, e: Enactment<'a, R, S>) -> Run {
        self(handlers, values, e)
    }
}

/// `None` if `T` has left the method at its default.
pub fn handler<T, M, R, S, F>(method: F) -> Option<Handler<T>>
where
    T: Sync + 'static,
    M: Read + Send + Sync + 'static,
    R: Role,
    S: 'static,
    F: for<'a> Method<'a, T, M, R, S>,
{
    let future = TypeId::of::<<F as Method<'static, T, M, R, S>>::Future>();
    if future == TypeId::of::<Ignored<T, S>>() {
        return None;
    }
    Some(Box::new(move |handlers, call| {
        Box::pin(async move {
            let values = call.values()?;
            method.run(handlers, &values, Enactment::new(call)).await
        })
    }))
}

/// The future of `T`'s default method for the occasion `S`. No method that `T` implements can
/// return it: one that delegates to a default gets that of another type.
pub struct Ignored<T: ?Sized, S>(PhantomData<fn(&T, S)>);

impl<T: ?Sized, S> Future for Ignored<T, S> {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<()>> {
        Poll::Ready(Ok(()))
    }
}

/// What a handler does unless it is implemented.
#[must_use]
pub fn ignore<T: ?Sized, M, R, S>(_: &T, _: &M, _: Enactment<'_, R, S>) -> Ignored<T, S> {
    Ignored(PhantomData)
}
