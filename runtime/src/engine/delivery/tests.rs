use super::side_queues::BUSY_WAITS;
use super::*;
use crate::engine::testing::{caller, epoch, task};
use crate::wire::{Numbers, Verdict};

const PEER: PeerId = PeerId::new(1);

/// Has 300 messages in the first system, and then one in the second. Each is as long as its id.
fn delivery() -> Delivery {
    let mut delivery = Delivery::new(300, fastrand::Rng::with_seed(1));
    for id in 0..=300_u16 {
        delivery.add(Outgoing {
            task: task(usize::from(id == 300), id.into()),
            peer: PEER,
            codec: Codec::Kqml,
            text: None,
            size: id.into(),
            is_for_member: false,
            sending: Sending::UntilAnswered,
        });
        delivery.release(PEER, TaskId(id.into()));
    }
    delivery
}

fn sent(delivery: &mut Delivery, now: Instant) -> Vec<u64> {
    let mut ids = Vec::new();
    delivery.handle_timeout(now);
    delivery.transmit(now, |it, _| ids.push(it.task.id.0));
    ids
}

fn answer(delivery: &mut Delivery, now: Instant, ids: &[u64], verdict: &Verdict) -> u64 {
    delivery.handle_verdict(now, PEER, ids.iter().copied().map(TaskId), verdict)
}

#[test]
fn a_busy_system_leaves_the_window_and_the_backlog_to_the_others_and_then_picks_up_speed() {
    let (mut delivery, mut now) = (delivery(), epoch());
    let window = sent(&mut delivery, now);
    answer(&mut delivery, now, &window, &Verdict::Busy);
    assert_eq!((window.len(), sent(&mut delivery, now)), (256, vec![300]));
    let mut is_full = |it| delivery.full_backlog(PEER, SystemId::new(it), Author::Caller);
    assert!(is_full(0).is_some() && is_full(1).is_none());

    now += BUSY_WAITS.after(1);
    for count in [1, 2, 4, 8] {
        let ids = sent(&mut delivery, now);
        assert_eq!(ids.len(), count);
        answer(&mut delivery, now, &ids, &Verdict::Accepted);
    }
}

#[test]
fn an_unknown_system_is_a_refusal_only_after_a_while() {
    let (mut delivery, start) = (delivery(), epoch());
    let (mut now, mut refused) = (start, 0);
    while refused < 301 {
        now += Duration::from_millis(100);
        let ids = sent(&mut delivery, now);
        refused += answer(
            &mut delivery,
            now,
            &ids,
            &Verdict::UnknownSystem(String::new()),
        );
        assert!(refused == 0 || now > start + Duration::from_secs(15));
    }
    assert!(delivery.len() == 0 && now < start + Duration::from_secs(40));
}

#[test]
fn what_is_too_large_fails_and_its_room_is_offered_to_one_waiter_after_another() {
    let (mut delivery, now) = (delivery(), epoch());
    (1..=3).for_each(|id| delivery.wait(caller(id), (PEER, None), Author::Caller));
    sent(&mut delivery, now);
    delivery.handle_too_large(PEER, 254, "413");
    delivery.stop_waiting(WaiterId(1));
    let events = std::iter::from_fn(|| delivery.poll_event()).map(|event| match event {
        DeliveryEvent::Failed(it) => it.0.id.0,
        DeliveryEvent::Room(waiter) => waiter.0,
        _ => 0,
    });
    assert!(events.eq([254, 1, 255, 2]));
    assert_eq!(sent(&mut delivery, now), [256, 257]);
}

#[test]
fn many_peers_take_turns_in_the_order_of_their_messages() {
    let mut delivery = Delivery::new(9, fastrand::Rng::with_seed(1));
    for id in 0..100_u8 {
        let peer = PeerId::new(id.into());
        delivery.add(Outgoing {
            task: task(0, id.into()),
            peer,
            codec: Codec::Kqml,
            text: None,
            size: 1,
            is_for_member: true,
            sending: Sending::UntilAnswered,
        });
        delivery.release(peer, TaskId(id.into()));
    }
    let mut ids = sent(&mut delivery, epoch());
    assert_eq!(ids.len(), PEERS_A_TURN);
    while delivery.has_transmits() {
        ids.extend(sent(&mut delivery, epoch()));
    }
    assert!(ids.into_iter().eq(0..100));
}

/// The messages that go now, and the numbers of those that may go in runs.
fn numbered(delivery: &mut Delivery, now: Instant) -> (Vec<u64>, Vec<u64>) {
    let (mut ids, mut numbers) = (Vec::new(), Vec::new());
    delivery.handle_timeout(now);
    delivery.transmit(now, |it, attempt| {
        ids.push(it.task.id.0);
        numbers.extend(attempt.number);
    });
    (ids, numbers)
}

#[test]
fn a_range_settles_its_own_messages_and_what_is_sent_again_goes_by_itself() {
    let (mut delivery, now) = (delivery(), epoch());
    delivery.agree_to_runs(now, PEER);
    let (_, numbers) = numbered(&mut delivery, now);
    let mut answer = |first, last| {
        delivery.handle_numbered(now, PEER, Numbers { first, last }, &Verdict::Accepted)
    };
    assert_eq!(answer(3, 5), None);
    assert_eq!(answer(numbers[255], numbers[255] + 1), None);
    for _ in 0..2 {
        assert_eq!(answer(numbers[3], numbers[254]), Some(0));
    }
    let (ids, numbers) = numbered(&mut delivery, now + Duration::from_secs(1));
    assert_eq!((&ids[..5], numbers), (&[0, 1, 2, 255, 256][..], vec![]));
}

#[test]
fn a_run_that_is_not_understood_is_sent_again_at_once_and_no_more_are_for_a_while() {
    let (mut delivery, now) = (delivery(), epoch());
    delivery.agree_to_runs(now, PEER);
    let (ids, numbers) = numbered(&mut delivery, now);
    assert!(!delivery.handle_unread_run(now, PEER, 1));
    assert!(delivery.handle_unread_run(now, PEER, numbers[20]));
    delivery.agree_to_runs(now, PEER);
    assert_eq!(numbered(&mut delivery, now), (ids.clone(), vec![]));
    assert!(delivery.handle_unread_run(now, PEER, numbers[40]));
    assert!(sent(&mut delivery, now).is_empty());

    let later = now + Duration::from_mins(2);
    answer(&mut delivery, later, &ids, &Verdict::Accepted);
    delivery.agree_to_runs(later, PEER);
    assert_eq!(numbered(&mut delivery, later).1.len(), 45);
}
