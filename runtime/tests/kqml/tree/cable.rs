//! A TCP relay between a branch and its parent, which a test can watch and disturb.

use std::sync::{Arc, Mutex};

use enact::transport::Address;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::support::address;

#[derive(Clone, PartialEq)]
pub(super) enum State {
    To(Address),
    /// Its connections stay open, and carry nothing.
    Frozen,
    /// Its connections end, and so does each new one.
    Cut,
}

pub(super) struct Cable {
    pub(super) address: Address,
    state: watch::Sender<State>,
    carried: Arc<Mutex<Vec<u8>>>,
    _task: JoinSet<()>,
}

impl Cable {
    pub(super) async fn new(state: State) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = address(&format!("tcp://{}", listener.local_addr().unwrap()));
        let (state, watched) = watch::channel(state);
        let (carried, mut task) = (Arc::default(), JoinSet::new());
        let log = Arc::clone(&carried);
        task.spawn(async move {
            let mut relays = JoinSet::new();
            while let Ok((near, _)) = listener.accept().await {
                relays.spawn(relay(near, watched.clone(), Arc::clone(&log)));
            }
        });
        Self {
            address,
            state,
            carried,
            _task: task,
        }
    }

    pub(super) fn set(&self, state: State) {
        self.state.send_replace(state);
    }

    /// All that has gone through it, either way.
    pub(super) fn carried(&self) -> String {
        String::from_utf8_lossy(&self.carried.lock().unwrap()).into_owned()
    }
}

async fn relay(near: TcpStream, mut state: watch::Receiver<State>, log: Arc<Mutex<Vec<u8>>>) {
    let now = state
        .wait_for(|it| *it != State::Frozen)
        .await
        .map(|it| it.clone());
    let Ok(State::To(parent)) = now else { return };
    let Ok(far) = TcpStream::connect(parent.socket().unwrap()).await else {
        return;
    };
    near.set_nodelay(true).and(far.set_nodelay(true)).unwrap();
    let (near, far) = (near.into_split(), far.into_split());
    let up = pump(near.0, far.1, state.clone(), &log);
    let down = pump(far.0, near.1, state.clone(), &log);
    tokio::select! {
        () = up => {}
        () = down => {}
        _ = state.wait_for(|it| *it == State::Cut) => {}
    }
}

async fn pump(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    mut state: watch::Receiver<State>,
    log: &Mutex<Vec<u8>>,
) {
    let mut bytes = vec![0; 1 << 16];
    loop {
        let length = from.read(&mut bytes).await.unwrap_or(0);
        let is_live = state
            .wait_for(|it| matches!(it, State::To(_)))
            .await
            .is_ok();
        log.lock().unwrap().extend(&bytes[..length]);
        if !is_live || length == 0 || to.write_all(&bytes[..length]).await.is_err() {
            return;
        }
    }
}
