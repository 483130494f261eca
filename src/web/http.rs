//! Serves a site on the loopback address, to its own pages alone.

use std::net::{Ipv4Addr, TcpListener};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::notation::text::MAX_TEXT_BYTES;

/// For a request's head, and again for its body.
const TIMEOUT: Duration = Duration::from_secs(10);
const HEARTBEAT: Duration = Duration::from_millis(250);
/// A client that falls this far behind is taken to be gone.
const MAX_UNREAD_LINES: usize = 4096;
/// A page runs only its own scripts, talks only to us, and cannot be framed.
const HEADERS: [(&str, &str); 4] = [
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("content-security-policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'"),
];

/// A `POST` from one of our pages.
pub(super) struct Post {
    pub path: String,
    pub body: Bytes,
    headers: HeaderMap,
}

impl Post {
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub(super) enum Reply {
    Json(Value),
    /// Work that tells of itself as it goes.
    Lines(Box<dyn FnOnce(&mut Lines) + Send>),
}

pub(super) trait Site: Send + Sync + 'static {
    /// The [file](super::assets) at `/`.
    const FRONT: &str;

    /// It has a thread of its own.
    fn answer(self: Arc<Self>, post: Post) -> Result<Reply>;
}

/// A reply of many JSON lines.
pub(super) struct Lines {
    sender: mpsc::Sender<Bytes>,
    last_sent: Instant,
    is_broken: bool,
}

impl Lines {
    pub fn send(&mut self, line: &Value) {
        self.write(format!("{line}\n"));
    }

    /// Whether nobody listens. Only a write shows that for certain, so silence is broken by empty lines.
    pub fn is_closed(&mut self) -> bool {
        if self.last_sent.elapsed() >= HEARTBEAT {
            self.write("\n".into());
        }
        self.is_broken || self.sender.is_closed()
    }

    fn write(&mut self, text: String) {
        self.last_sent = Instant::now();
        self.is_broken = self.is_broken || self.sender.try_send(text.into()).is_err();
    }
}

struct LinesBody(mpsc::Receiver<Bytes>);

impl Body for LinesBody {
    type Data = Bytes;
    type Error = !;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut task::Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, !>>> {
        self.0.poll_recv(context).map(|line| line.map(|line| Ok(Frame::data(line))))
    }
}

type Content = Either<Full<Bytes>, LinesBody>;
type Response = hyper::Response<Content>;

pub(super) struct Listener(TcpListener);

impl Listener {
    pub fn bind(port: u16) -> Result<Listener> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}; choose another"))?;
        listener.set_nonblocking(true)?;
        Ok(Listener(listener))
    }

    pub fn address(&self) -> Result<String> {
        Ok(format!("http://{}/", self.0.local_addr()?))
    }

    /// Returns only if it cannot begin.
    pub fn serve(self, site: impl Site) -> Result<()> {
        let site = Arc::new(site);
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.0)?;
            loop {
                let Ok((stream, _)) = listener.accept().await else {
                    tokio::time::sleep(HEARTBEAT).await;
                    continue;
                };
                let _ = stream.set_nodelay(true);
                let site = site.clone();
                let service = service_fn(move |request| respond(site.clone(), request));
                let mut server = http1::Builder::new();
                server.timer(TokioTimer::new()).header_read_timeout(TIMEOUT);
                tokio::spawn(server.serve_connection(TokioIo::new(stream), service));
            }
        })
    }
}

async fn respond<S: Site>(site: Arc<S>, request: hyper::Request<Incoming>) -> Result<Response> {
    if let Err(error) = admit(&request) {
        return refusal(StatusCode::FORBIDDEN, &error);
    }
    if request.method() == Method::POST {
        return answer(site, request).await.or_else(|e| refusal(StatusCode::BAD_REQUEST, &e));
    }
    let name = request.uri().path().strip_prefix('/');
    let name = name.map(|name| if name.is_empty() { S::FRONT } else { name });
    match name.and_then(super::assets::find).filter(|_| request.method() == Method::GET) {
        Some((kind, text)) => response(StatusCode::OK, kind, Either::Left(text.into())),
        None => refusal(StatusCode::NOT_FOUND, &anyhow!("there is no such page")),
    }
}

/// Any site can have a browser send us requests, and can point a name of its own at us.
fn admit(request: &hyper::Request<Incoming>) -> Result<()> {
    let header = |name| header(request.headers(), name);
    let host = header("host").unwrap_or_default().to_ascii_lowercase();
    let name = host.rsplit_once(':').map_or(host.as_str(), |(name, _)| name);
    ensure!(["127.0.0.1", "localhost"].contains(&name), "use the name 127.0.0.1 or localhost");
    let is_ours = header("origin").is_none_or(|origin| origin == format!("http://{host}"))
        && header("sec-fetch-site").is_none_or(|site| ["same-origin", "none"].contains(&site))
        // No other site can add a header without first being allowed to.
        && (request.method() == Method::GET || header("x-hnefi").is_some());
    ensure!(is_ours, "requests from other sites are refused; type the address yourself");
    Ok(())
}

async fn answer(site: Arc<impl Site>, request: hyper::Request<Incoming>) -> Result<Response> {
    let (head, body) = request.into_parts();
    let megabytes = MAX_TEXT_BYTES >> 20;
    let is_small = body.size_hint().lower() <= MAX_TEXT_BYTES;
    ensure!(is_small, "it is larger than the limit of {megabytes} MB");
    let body = tokio::time::timeout(TIMEOUT, Limited::new(body, MAX_TEXT_BYTES as usize).collect());
    let body =
        body.await.context("the request is cut short")?.map_err(anyhow::Error::from_boxed)?;
    let post = Post { path: head.uri.path().into(), body: body.to_bytes(), headers: head.headers };
    match tokio::task::spawn_blocking(|| site.answer(post)).await?? {
        Reply::Json(value) => json_response(StatusCode::OK, &value),
        Reply::Lines(work) => {
            let (sender, receiver) = mpsc::channel(MAX_UNREAD_LINES);
            let mut lines = Lines { sender, last_sent: Instant::now(), is_broken: false };
            tokio::task::spawn_blocking(move || work(&mut lines));
            response(StatusCode::OK, "application/x-ndjson", Either::Right(LinesBody(receiver)))
        }
    }
}

fn refusal(status: StatusCode, error: &anyhow::Error) -> Result<Response> {
    json_response(status, &json!({ "error": format!("{error:#}") }))
}

fn json_response(status: StatusCode, value: &Value) -> Result<Response> {
    response(status, "application/json", Either::Left(value.to_string().into()))
}

fn response(status: StatusCode, kind: &str, content: Content) -> Result<Response> {
    let head = hyper::Response::builder().status(status);
    let head = HEADERS.iter().fold(head, |head, &(name, value)| head.header(name, value));
    Ok(head.header("content-type", format!("{kind}; charset=utf-8")).body(content)?)
}
