//! HTTP, TLS and SOCKS servers on loopback that answer with given bytes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct Server {
    pub port: u16,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// `answer` gets the path of each request.
    pub fn http(answer: impl Fn(&str) -> Vec<u8> + Send + 'static) -> Self {
        Self::listen(move |socket, requests| serve(socket, &answer, requests))
    }

    /// Also gives the PEM of its certificate, which is self-signed and made out to `name`.
    pub fn https(name: &str, answer: impl Fn(&str) -> Vec<u8> + Send + 'static) -> (Self, String) {
        let (tls, certificate) = self_signed(name);
        (Self::listen(move |socket, requests| serve(secured(socket, &tls), &answer, requests)), certificate)
    }

    /// A SOCKS 5 proxy that connects to nothing. `answer` gets the bytes of the host that is asked for.
    pub fn socks(answer: impl Fn(&[u8]) -> Vec<u8> + Send + 'static) -> Self {
        Self::listen(move |mut socket, requests| {
            let methods = take(&mut socket, 2)[1];
            take(&mut socket, methods);
            socket.write_all(&[5, 0]).unwrap();
            let is_name = take(&mut socket, 4)[3] == 3;
            let length = if is_name { take(&mut socket, 1)[0] } else { 4 };
            let host = take(&mut socket, length);
            let _port = take(&mut socket, 2);
            socket.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            serve(socket, |_| answer(&host), requests);
        })
    }

    /// A proxy that grants each `CONNECT` and then plays the host itself, with a certificate as for `https`.
    pub fn tunnel(name: &str, answer: impl Fn(&str) -> Vec<u8> + Send + 'static) -> (Self, String) {
        let (tls, certificate) = self_signed(name);
        let server = Self::listen(move |mut socket, requests| {
            serve(&mut socket, |_| b"HTTP/1.1 200 OK\r\n\r\n".to_vec(), requests);
            serve(secured(socket, &tls), &answer, requests);
        });
        (server, certificate)
    }

    /// `talk` gets each connection, and the list that `serve` adds its request to.
    pub fn listen(talk: impl Fn(TcpStream, &Mutex<Vec<String>>) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || listener.incoming().flatten().for_each(|socket| talk(socket, &requests)));
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The path of each request so far.
    pub fn paths(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|request| path(request).to_owned()).collect()
    }

    /// The value of a header in each request so far, or an empty string. Bytes beyond ASCII are as `\xe9`.
    pub fn header(&self, name: &str) -> Vec<String> {
        let value = |request: &String| {
            let mut headers = request.lines().filter_map(|line| line.split_once(": "));
            headers.find(|header| header.0.eq_ignore_ascii_case(name)).unwrap_or_default().1.to_owned()
        };
        self.requests.lock().unwrap().iter().map(value).collect()
    }
}

fn self_signed(name: &str) -> (Arc<ServerConfig>, String) {
    let issued = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "the provider is the one that the client uses")]
    let config =
        ServerConfig::builder().with_no_client_auth().with_single_cert(vec![issued.cert.der().clone()], key);
    (Arc::new(config.unwrap()), issued.cert.pem())
}

/// It closes without TLS's `close_notify`, as many servers do.
fn secured(socket: TcpStream, tls: &Arc<ServerConfig>) -> impl Read + Write {
    StreamOwned::new(ServerConnection::new(Arc::clone(tls)).unwrap(), socket)
}

fn take(socket: &mut TcpStream, count: u8) -> Vec<u8> {
    let mut bytes = vec![0; count.into()];
    socket.read_exact(&mut bytes).unwrap();
    bytes
}

pub fn serve(mut stream: impl Read + Write, answer: impl Fn(&str) -> Vec<u8>, requests: &Mutex<Vec<String>>) {
    let lines = BufReader::new(&mut stream).split(b'\n').map_while(Result::ok);
    let lines = lines.map(|line| line.trim_ascii_end().escape_ascii().to_string());
    let request = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    if !request.is_empty() {
        requests.lock().unwrap().push(request.clone());
        // The client hangs up on answers that it refuses.
        let _ = stream.write_all(&answer(path(&request))).and_then(|()| stream.flush());
    }
}

fn path(request: &str) -> &str {
    request.split(' ').nth(1).unwrap_or_default()
}
