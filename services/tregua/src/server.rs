//! The HTTP server. However clients behave, they hold few sockets, and none for long.

use std::convert::Infallible;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

/// A quarter of the usual limit on file descriptors.
const MOST_CONNECTIONS: usize = 256;

/// For a request's head, and again for its body. An idle connection is closed after this too.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// For a response to be made, and again for it to be read: a party's file may go over a slow link.
const RESPONSE_TIMEOUT: Duration = Duration::from_mins(10);

/// For a head, and again for a body. The largest is the login form.
const MOST_REQUEST_BYTES: usize = 64 << 10;

/// What a connection is doing, and since when. The least is the first to be closed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    WaitingForClient(Instant),
    Answering(Instant),
}

struct Connection {
    state: watch::Receiver<State>,
    task: AbortOnDropHandle<()>,
}

/// When it is full, a new connection takes the place of the one that has kept it waiting longest.
/// So a probe is answered at once, even in a flood of requests that never finish.
pub(crate) async fn serve(mut listener: TcpListener, routes: Router) -> Infallible {
    let mut open = Vec::<Connection>::new();
    loop {
        // Unlike the listener's own `accept`, this waits out an error.
        let (stream, _) = Listener::accept(&mut listener).await;
        open.retain(|connection| !connection.task.is_finished());
        if open.len() >= MOST_CONNECTIONS
            && let Some(stalest) = (0..open.len()).min_by_key(|&at| *open[at].state.borrow())
        {
            let Connection { task, .. } = open.swap_remove(stalest);
            task.abort();
            let _ = task.await;
        }
        let (report, state) = watch::channel(State::WaitingForClient(Instant::now()));
        let task = AbortOnDropHandle::new(tokio::spawn(converse(stream, routes.clone(), report)));
        open.push(Connection { state, task });
    }
}

async fn converse(stream: TcpStream, routes: Router, state: watch::Sender<State>) {
    let (routes, mut changes) = (TowerToHyperService::new(routes), state.subscribe());
    let service = service_fn(|request| answer(request, &routes, &state));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(REQUEST_TIMEOUT)
        .max_buf_size(MOST_REQUEST_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    let stalled = async { while timeout(RESPONSE_TIMEOUT, changes.changed()).await.is_ok() {} };
    tokio::select! {
        _ = connection => {}
        () = stalled => {}
    }
}

/// Reads the whole body first, so that no handler waits for a client.
async fn answer(
    request: Request<Incoming>,
    routes: &TowerToHyperService<Router>,
    state: &watch::Sender<State>,
) -> Result<Response, Infallible> {
    let refuse = |status: StatusCode| Ok((status, [(header::CONNECTION, "close")]).into_response());
    let (head, body) = request.into_parts();
    let body = match timeout(REQUEST_TIMEOUT, to_bytes(Body::new(body), MOST_REQUEST_BYTES)).await {
        Ok(Ok(body)) => Body::from(body),
        Ok(Err(_)) => return refuse(StatusCode::PAYLOAD_TOO_LARGE),
        Err(_) => return refuse(StatusCode::REQUEST_TIMEOUT),
    };
    state.send_replace(State::Answering(Instant::now()));
    let response = routes.call(Request::from_parts(head, body)).await;
    state.send_replace(State::WaitingForClient(Instant::now()));
    response
}
