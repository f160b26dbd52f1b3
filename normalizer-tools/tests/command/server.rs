//! HTTP and TLS servers on loopback that answer with given bytes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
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
        Self::start(None, answer)
    }

    /// Also gives the PEM of its certificate, which is self-signed and made out to `name`.
    pub fn https(name: &str, answer: impl Fn(&str) -> Vec<u8> + Send + 'static) -> (Self, String) {
        let issued = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
        #[allow(deprecated, reason = "the provider is the one that the client uses")]
        let config = ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(vec![issued.cert.der().clone()], key);
        (Self::start(Some(Arc::new(config.unwrap())), answer), issued.cert.pem())
    }

    fn start(tls: Option<Arc<ServerConfig>>, answer: impl Fn(&str) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                match &tls {
                    None => serve(socket, &answer, &requests),
                    Some(tls) => serve(
                        StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), socket),
                        &answer,
                        &requests,
                    ),
                }
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The path of each request so far.
    pub fn paths(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|request| path(request).to_owned()).collect()
    }

    /// The value of a header in each request so far, or an empty string.
    pub fn header(&self, name: &str) -> Vec<String> {
        let value = |request: &String| {
            let mut headers = request.lines().filter_map(|line| line.split_once(": "));
            headers.find(|header| header.0.eq_ignore_ascii_case(name)).unwrap_or_default().1.to_owned()
        };
        self.requests.lock().unwrap().iter().map(value).collect()
    }
}

fn serve(mut stream: impl Read + Write, answer: impl Fn(&str) -> Vec<u8>, requests: &Mutex<Vec<String>>) {
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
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
