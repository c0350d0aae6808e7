use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::stream::{Stream, StreamExt};
use tokio::time::{Sleep, sleep};

use super::Router;
use super::exchanges::{Answers, fresh_label};
use crate::kqml::envelope::FACILITATOR;
use crate::kqml::verb::{Reach, Verb};
use crate::kqml::{Error, Expr, Message, Refusal};
use crate::transport::Address;

/// The answers to one message. Take them with [`next_answer`](Self::next_answer), or as a [`Stream`].
///
/// | Asked with | It ends |
/// |---|---|
/// | `ask-one` and the like | after the answer |
/// | `stream-all`, `stream-in`, a performative of your own | at `eos` |
/// | `generator`, `standby` | at `eos`; each answer is asked for with `next` when it is wanted |
/// | `subscribe`, `monitor` | when it is dropped; it has no time-out |
/// | `recruit-all`, `broadcast` | when nobody has answered for the time-out |
///
/// A `sorry`, an `error`, a time-out or a lost connection is the last item. Dropping the stream
/// sends the `cancel` or `discard` that is due.
#[derive(Debug)]
#[must_use = "dropping the answers cancels the question"]
pub struct Replies {
    router: Router,
    to: Address,
    label: String,
    /// Who is to be told to go on or stop.
    responder: Option<Expr>,
    shape: Shape,
    answers: Answers,
    pull: Pull,
    deadline: Option<Pin<Box<Sleep>>>,
    is_over: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Single,
    /// Its performative is not reserved, so the peer may not know `cancel`.
    Unknown,
    Finite,
    Endless,
    /// An endless one that the facilitator itself serves.
    Renewed,
    FromMany,
}

/// How the answers of a generator are asked for.
#[derive(Debug, Default)]
struct Pull {
    handle: Option<Expr>,
    has_asked: bool,
    wants_all: bool,
}

impl Shape {
    fn of(message: &Message) -> Self {
        match message.verb() {
            Verb::Recruit(Reach::All) | Verb::Broadcast => Self::FromMany,
            Verb::Subscribe if message.query().is_ok_and(|it| it.verb().is_query()) => {
                Self::Endless
            }
            Verb::Monitor => Self::Endless,
            Verb::StreamAll | Verb::StreamIn | Verb::Generator => Self::Finite,
            Verb::Standby => match message.embedded().map(|inner| Self::of(&inner)) {
                Ok(Self::Endless) => Self::Endless,
                _ => Self::Finite,
            },
            Verb::Broker(Reach::One) | Verb::Recruit(Reach::One) | Verb::Forward | Verb::Route => {
                message
                    .embedded()
                    .map_or(Self::Single, |inner| Self::of(&inner))
            }
            Verb::Other => Self::Unknown,
            _ => Self::Single,
        }
    }
}

/// Answers would cite the label of an embedded message, so it gives way to ours.
fn labelled(message: Message, label: &str) -> Message {
    let passes_on = message.verb().is_passed_on() || message.verb() == Verb::Standby;
    let inner = message
        .content()
        .filter(|_| passes_on)
        .and_then(Message::from_expr);
    let inner = inner.map(|inner| Expr::from(inner.without("reply-with")));
    (message.with_some("content", inner.as_ref())).with("reply-with", Expr::word(label))
}

impl Replies {
    pub(super) async fn open(
        router: &Router,
        to: Address,
        message: Message,
    ) -> Result<Self, Error> {
        let (shared, label) = (&router.shared, fresh_label(&router.shared.label_ending));
        let message = labelled(message, &label);
        let responder = message.given("receiver").cloned();
        let is_held = matches!(message.verb(), Verb::Subscribe | Verb::Monitor)
            && shared.facilitator.as_ref() == Some(&to)
            && responder.as_ref().is_none_or(|it| it.key() == FACILITATOR);
        let shape = match Shape::of(&message) {
            Shape::Endless if is_held => Shape::Renewed,
            shape => shape,
        };
        let renewal = (shape == Shape::Renewed).then(|| message.clone());
        let replies = Self {
            answers: shared.exchanges.open(&label, to.clone(), renewal)?,
            router: router.clone(),
            responder: responder.or_else(|| message.given("to").cloned()),
            to,
            label,
            shape,
            pull: Pull::default(),
            deadline: None,
            is_over: false,
        };
        shared
            .transmit(&replies.to, message, router.timeout)
            .await?;
        Ok(replies)
    }

    /// The next answer, or `None` after the last. If this is cancelled, no answer is lost.
    pub async fn next_answer(&mut self) -> Option<Result<Message, Error>> {
        self.next().await
    }

    /// Asks a generator for all its remaining answers at once, with `rest`.
    pub fn rest(mut self) -> Self {
        self.pull.has_asked &= self.pull.wants_all;
        self.pull.wants_all = true;
        self
    }

    pub(super) fn is_held_by_facilitator(&self) -> bool {
        self.shape == Shape::Renewed
    }

    fn steer(&self, performative: &str, label: &Expr) {
        let message = Message::new(performative).with_some("receiver", self.responder.as_ref());
        let message = message.with("in-reply-to", label);
        self.router.shared.try_transmit(&self.to, message);
    }

    fn poll_answer(&mut self, cx: &mut Context<'_>) -> Poll<Result<Message, Error>> {
        if let Some(handle) = &self.pull.handle
            && !self.pull.has_asked
        {
            self.steer(if self.pull.wants_all { "rest" } else { "next" }, handle);
            self.pull.has_asked = true;
        }
        if let Poll::Ready(answer) = self.answers.poll_recv(cx) {
            self.deadline = None;
            return Poll::Ready(answer.unwrap_or(Err(Error::Overrun)));
        }
        if matches!(self.shape, Shape::Endless | Shape::Renewed) {
            return Poll::Pending;
        }
        let timeout = self.router.timeout;
        let deadline = self
            .deadline
            .get_or_insert_with(|| Box::pin(sleep(timeout)));
        ready!(deadline.as_mut().poll(cx));
        Poll::Ready(Err(Error::Timeout(timeout)))
    }

    /// Stops listening, and tells the responder if it would otherwise go on.
    fn end(&mut self, is_responder_done: bool) {
        if std::mem::replace(&mut self.is_over, true) {
            return;
        }
        self.router.shared.exchanges.forget(&self.label);
        match (&self.pull.handle, self.shape) {
            _ if is_responder_done => {}
            (Some(handle), _) => self.steer("discard", handle),
            (None, Shape::Finite | Shape::Endless | Shape::Renewed) => {
                self.steer("cancel", &Expr::word(&self.label));
            }
            _ => {}
        }
    }
}

impl Stream for Replies {
    type Item = Result<Message, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let is_from_many = self.shape == Shape::FromMany;
        while !self.is_over {
            let answer = match ready!(self.poll_answer(cx)) {
                Ok(answer) => answer,
                Err(error) => {
                    self.end(matches!(error, Error::Disconnected(_)));
                    let is_natural = is_from_many && matches!(error, Error::Timeout(_));
                    return Poll::Ready((!is_natural).then_some(Err(error)));
                }
            };
            let sender = answer.given("sender");
            if self.shape != Shape::Renewed && sender.is_some() {
                self.responder = sender.cloned();
            }
            let is_one_of_many = is_from_many && !sender.is_some_and(|it| it.is(FACILITATOR));
            match (answer.verb(), Refusal::of(&answer)) {
                (Verb::Eos, _) | (_, Some(_)) if is_one_of_many => {}
                (Verb::Eos, _) => self.end(true),
                (_, Some(refusal)) => {
                    self.end(true);
                    return Poll::Ready(Some(Err(refusal.into())));
                }
                (Verb::Ready, _) => self.pull.handle = answer.label().cloned(),
                _ => {
                    self.pull.has_asked &= self.pull.wants_all;
                    if self.shape == Shape::Single {
                        self.end(true);
                    }
                    return Poll::Ready(Some(Ok(answer)));
                }
            }
        }
        Poll::Ready(None)
    }
}

impl Drop for Replies {
    fn drop(&mut self) {
        self.end(false);
    }
}
