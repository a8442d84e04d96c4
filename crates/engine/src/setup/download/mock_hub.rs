//! A loopback HTTP server for tests, which answers each request with a scripted reply.

use std::{
    io::{BufRead, BufReader, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    ops::Range,
    sync::{Arc, Mutex},
    thread,
};

#[derive(Clone, Copy)]
pub enum Reply {
    Range,
    FullContent,
    TruncateAfter(usize),
    Corrupt,
    NotFound,
    /// An HTTP status, and the seconds in its `Retry-After` header.
    Busy(u16, u32),
    Disconnect,
}

pub struct MockHub {
    address: SocketAddr,
    range_starts: Arc<Mutex<Vec<usize>>>,
    /// Keeps the port reserved after the last reply, so that no other test binds it.
    _listener: TcpListener,
}

impl MockHub {
    pub fn serve(content: Vec<u8>, replies: &[Reply]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, range_starts) = (listener.local_addr().unwrap(), Arc::default());
        let hub = MockHub { address, range_starts, _listener: listener.try_clone().unwrap() };
        let (range_starts, replies) = (hub.range_starts.clone(), replies.to_vec());
        thread::spawn(move || {
            for reply in replies {
                let (mut stream, _) = listener.accept().unwrap();
                let range = read_range_header(&stream);
                range_starts.lock().unwrap().push(range.start);
                let (status, length, body) = match reply {
                    Reply::Range => (206, range.len(), content[range].to_vec()),
                    Reply::FullContent => (200, content.len(), content.clone()),
                    Reply::TruncateAfter(count) => (206, range.len(), content[range][..count].to_vec()),
                    Reply::Corrupt => (206, range.len(), vec![0; range.len()]),
                    Reply::NotFound => (404, 0, Vec::new()),
                    Reply::Busy(status, _) => (status, 4, b"busy".to_vec()),
                    Reply::Disconnect => continue,
                };
                let retry_after = match reply {
                    Reply::Busy(_, seconds) => format!("Retry-After: {seconds}\r\n"),
                    _ => String::new(),
                };
                let headers =
                    format!("HTTP/1.1 {status} Mock\r\n{retry_after}Content-Length: {length}\r\n\r\n");
                // The client may disconnect first.
                let _ = stream.write_all(&[headers.as_bytes(), &body].concat());
            }
        });
        hub
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn get_range_starts(&self) -> Vec<usize> {
        self.range_starts.lock().unwrap().clone()
    }
}

fn read_range_header(stream: &TcpStream) -> Range<usize> {
    let lines = BufReader::new(stream).lines().map(|line| line.unwrap().to_lowercase());
    let headers: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let range = headers.iter().find_map(|line| line.strip_prefix("range: bytes=")).unwrap();
    let (first, last) = range.split_once('-').unwrap();
    first.parse().unwrap()..last.parse::<usize>().unwrap() + 1
}
