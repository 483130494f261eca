//! The board in a browser: a page built into the binary, and the server behind it.

mod api;
mod engines;
mod files;
mod http;

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use api::{Question, Stream};
use engines::Engines;
use http::{Connection, Request};

use crate::engine::EngineOptions;
use crate::rules::Rules;

const MAX_CONNECTIONS: usize = 128;

macro_rules! files {
    ($($kind:literal: $($name:literal)*;)*) => {
        &[$($(($name, $kind, include_str!(concat!("page/", $name))),)*)*]
    };
}

/// Each file's name, type and text.
const FILES: &[(&str, &str, &str)] = files! {
    "text/html": "index.html";
    "text/css": "style.css";
    "image/svg+xml": "icon.svg";
    "text/javascript": "main.js" "api.js" "board.js" "dom.js" "editor.js" "engine.js" "fen.js"
        "files.js" "game.js" "graph.js" "new-game.js" "view.js";
};

pub struct Server {
    listener: TcpListener,
    port: u16,
    rules: Rules,
    engines: Engines,
}

impl Server {
    pub fn bind(port: u16, options: EngineOptions, rules: Rules) -> Result<Server> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
        let (port, engines) = (listener.local_addr()?.port(), Engines::new(options, &rules)?);
        Ok(Server { listener, port, rules, engines })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn run(&self) -> ! {
        let open = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            loop {
                match self.listener.accept() {
                    Ok((stream, _)) if open.load(Ordering::Relaxed) < MAX_CONNECTIONS => {
                        open.fetch_add(1, Ordering::Relaxed);
                        scope.spawn(|| {
                            self.serve(stream);
                            open.fetch_sub(1, Ordering::Relaxed);
                        });
                    }
                    _ => std::thread::sleep(Duration::from_millis(10)),
                }
            }
        })
    }

    fn serve(&self, stream: TcpStream) {
        let Ok(mut connection) = Connection::new(stream) else { return };
        let failure = match connection.read_head() {
            Ok(request) => match self.admit(&request) {
                Ok(()) => {
                    self.answer(&request, &mut connection).map_err(|e| ("400 Bad Request", e))
                }
                Err(error) => Err(("403 Forbidden", error)),
            },
            Err(error) => Err(("400 Bad Request", error)),
        };
        if let Err((status, error)) = failure {
            let body = json!({ "error": format!("{error:#}") }).to_string();
            connection.respond(status, "application/json", body.as_bytes());
        }
    }

    /// Any site can have a browser send us requests, and can point a name of its own at us.
    fn admit(&self, request: &Request) -> Result<()> {
        let host = request.header("host").unwrap_or_default().to_ascii_lowercase();
        let name = host.rsplit_once(':').map_or(host.as_str(), |(name, _)| name);
        ensure!(["127.0.0.1", "localhost"].contains(&name), "use the name 127.0.0.1 or localhost");
        let is_ours = request.header("origin").is_none_or(|origin| origin == format!("http://{host}"))
            && request.header("sec-fetch-site").is_none_or(|site| ["same-origin", "none"].contains(&site))
            // No other site can add a header without first being allowed to.
            && (!request.path.starts_with("/api/") || request.header("x-hnefi").is_some());
        ensure!(is_ours, "requests from other sites are refused; type the address yourself");
        Ok(())
    }

    fn answer(&self, request: &Request, connection: &mut Connection) -> Result<()> {
        let name =
            if request.path == "/" { "index.html" } else { request.path.trim_start_matches('/') };
        if request.method != "POST" {
            match FILES.iter().find(|file| file.0 == name && request.method == "GET") {
                Some((_, kind, text)) => connection.respond("200 OK", kind, text.as_bytes()),
                None => {
                    connection.respond("404 Not Found", "text/plain", b"There is no such page.\n")
                }
            };
            return Ok(());
        }
        let body = connection.read_body(request)?;
        let reply = match name {
            "api/about" => api::about(&self.rules, &self.engines),
            "api/open" => {
                let rules = request.header("x-rules").unwrap_or(&self.rules.name);
                files::open(&body, rules, request.header("x-game"))?
            }
            "api/position" => Question::parse(&body)?.position()?,
            "api/save" => Question::parse(&body)?.save()?,
            _ => {
                ensure!(["api/search", "api/review"].contains(&name), "there is no such question");
                let question = Question::parse(&body)?;
                let run = if name == "api/search" { Question::search } else { Question::review };
                let mut stream = Stream::open(connection);
                if let Err(error) = run(&question, &self.engines, &mut stream) {
                    stream.send(&json!({ "error": format!("{error:#}") }));
                }
                return Ok(());
            }
        };
        connection.respond("200 OK", "application/json", reply.to_string().as_bytes());
        Ok(())
    }
}
