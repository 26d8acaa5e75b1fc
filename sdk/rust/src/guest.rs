//! The WebAssembly side of the ABI, which `export!` calls.

use std::cell::RefCell;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::abi::{HostRequest, HostResponse, Request, Response};
use crate::{Error, Host, Plugin};

#[link(wasm_import_module = "bridle")]
unsafe extern "C" {
    #[link_name = "read"]
    fn host_read(buffer: *mut u8, capacity: usize) -> usize;
    #[link_name = "write"]
    fn host_write(message: *const u8, length: usize);
    #[link_name = "call"]
    fn host_call(message: *const u8, length: usize) -> usize;
    #[link_name = "log"]
    fn host_log(line: *const u8, length: usize);
}

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    fn poll_oneoff(subscriptions: *const [u64; 6], events: *mut [u64; 4], count: usize, ready: *mut usize) -> u32;
}

type Served = Box<dyn FnMut(Request) -> Response>;

thread_local! {
    // The export has no argument that could carry the plugin from one request to the next.
    static SERVED: RefCell<Option<Served>> = const { RefCell::new(None) };
}

/// Answers the host's waiting request, making the plugin if this is the first.
pub fn serve<Settings: DeserializeOwned + JsonSchema + 'static>(length: usize, plugin: fn() -> Plugin<Settings>) {
    let response = SERVED.with_borrow_mut(|served| {
        let handle = served.get_or_insert_with(|| {
            std::panic::set_hook(Box::new(|panic| Imports.log(&panic.to_string().replacen('\n', " ", 1))));
            let mut plugin = plugin();
            Box::new(move |request| plugin.handle(request, &Imports))
        });
        receive(length).map_or_else(Response::from, handle)
    });
    let message = encode(&response);
    // SAFETY: the host reads only the bytes of `message`.
    unsafe { host_write(message.as_ptr(), message.len()) }
}

struct Imports;

impl Host for Imports {
    fn call(&self, request: HostRequest) -> HostResponse {
        let message = encode(&request);
        // SAFETY: the host reads only the bytes of `message`.
        let length = unsafe { host_call(message.as_ptr(), message.len()) };
        receive(length).unwrap_or_else(HostResponse::from)
    }

    fn log(&self, line: &str) {
        // SAFETY: the host reads only the bytes of `line`.
        unsafe { host_log(line.as_ptr(), line.len()) }
    }

    fn sleep(&self, duration: Duration) {
        const CLOCK_EVENT: u64 = 0;
        const MONOTONIC: u64 = 1;
        let nanoseconds = i64::try_from(duration.as_nanos()).unwrap_or(i64::MAX).cast_unsigned();
        let subscription = [0, CLOCK_EVENT, MONOTONIC, nanoseconds, 0, 0];
        // SAFETY: the arrays have the size and layout of one WASI subscription and one event.
        unsafe { poll_oneoff(&subscription, &mut [0; 4], 1, &mut 0) };
    }
}

fn receive<T: DeserializeOwned>(length: usize) -> Result<T, Error> {
    let mut buffer = vec![0; length];
    // SAFETY: the host writes at most the capacity that it is told.
    unsafe { host_read(buffer.as_mut_ptr(), buffer.len()) };
    Ok(serde_json::from_slice(&buffer)?)
}

fn encode(message: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(message).expect("messages have only string keys")
}
