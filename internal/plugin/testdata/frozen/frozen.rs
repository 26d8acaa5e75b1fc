//! The source of frozen.wasm, kept to read. It uses no SDK, and passes JSON on as raw text.
#![no_std]

#[link(wasm_import_module = "bridle")]
extern "C" {
    fn read(buffer: *mut u8, capacity: usize) -> usize;
    fn write(message: *const u8, length: usize);
    fn call(message: *const u8, length: usize) -> usize;
    fn log(line: *const u8, length: usize);
}

#[link(wasm_import_module = "wasi_snapshot_preview1")]
extern "C" {
    fn poll_oneoff(subscriptions: *const [u64; 6], events: *mut [u64; 4], count: usize, ready: *mut usize) -> u32;
}

const MANIFEST: &[u8] = br#"{"name":"frozen","version":"1.0.0","description":"Holds the host to ABI version 1.","abi":1,
"actions":[{"name":"file-note","description":"Have the model name an element, and file that.","positional":["target"],"targets":["target"],
"schema":{"type":"object","properties":{"target":{"type":"string"}},"required":["target"]}}],
"providers":[{"name":"frozen","defaultModel":"frozen-1","modelPrefixes":["frozen-"],"computerUse":true,"coordinates":{"scale":1000,"yFirst":true}}],
"policies":[{"name":"keeper","questions":["action","navigation","connection","file","output"]}],
"settings":{"type":"object","properties":{"url":{"type":"string"}},"required":["url"]},
"capabilities":{"actions":["text"],"http":["*"],"credentials":[{"name":"key","header":"X-Key","prefix":"Key "}],"model":true,"store":true}}"#;

#[used]
#[link_section = "bridle.manifest"]
static SECTION: [u8; MANIFEST.len()] = *MANIFEST.first_chunk().unwrap();

type Text = &'static [u8];
/// The error is the JSON of one.
type Result = core::result::Result<Text, Text>;

const ARENA_SIZE: usize = 32 << 20;
static mut ARENA: [u8; ARENA_SIZE] = [0; ARENA_SIZE];
static mut USED: usize = 0;
/// The arena is emptied for each request, down to the end of the one that had the settings.
static mut KEPT: usize = 0;
static mut URL: Text = b"";

#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

fn allocate(length: usize) -> &'static mut [u8] {
    unsafe {
        assert!(length <= ARENA_SIZE - USED);
        USED += length;
        core::slice::from_raw_parts_mut((&raw mut ARENA).cast::<u8>().add(USED - length), length)
    }
}

fn join(parts: &[&[u8]]) -> Text {
    let joined = allocate(parts.iter().map(|part| part.len()).sum());
    joined.iter_mut().zip(parts.iter().copied().flatten()).for_each(|(to, from)| *to = *from);
    joined
}

/// Makes a JSON string of JSON text.
fn quote(json: Text) -> Text {
    let escaped = || json.iter().flat_map(|&byte| matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte]));
    let inside = allocate(escaped().count());
    inside.iter_mut().zip(escaped()).for_each(|(to, from)| *to = from);
    join(&[b"\"", inside, b"\""])
}

/// The items of a list, or the keys and values of an object in turn.
fn items(json: Text) -> impl Iterator<Item = Text> {
    let (mut depth, mut in_string, mut escaped) = (0, false, false);
    let inside = json.get(1..json.len().saturating_sub(1)).unwrap_or_default();
    let parts = inside.split(move |&byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b',' | b':' => return depth == 0,
            _ => {}
        }
        false
    });
    parts.map(<[u8]>::trim_ascii).filter(|part| !part.is_empty())
}

/// Follows keys joined by dots, where `$` is the last item of a list. What is missing is null.
fn get(json: Text, path: &str) -> Text {
    path.as_bytes().split(|&byte| byte == b'.').fold(json, |json, key| {
        let mut all = items(json);
        if json.starts_with(b"[") && key == b"$" {
            return all.last().unwrap_or(b"null");
        }
        while let (Some(name), Some(value)) = (all.next(), all.next()) {
            if name.get(1..name.len() - 1) == Some(key) {
                return value;
            }
        }
        b"null"
    })
}

fn receive(length: usize) -> Text {
    let message = allocate(length);
    unsafe { read(message.as_mut_ptr(), length) };
    message
}

fn ask(parts: &[&[u8]]) -> Result {
    let request = join(parts);
    let response = receive(unsafe { call(request.as_ptr(), request.len()) });
    match get(response, "error") {
        b"null" => Ok(response),
        error => Err(error),
    }
}

fn run(call: Text) -> Result {
    let text = get(ask(&[br#"{"method":"action","action":"text","args":"#, get(call, "args"), b"}"])?, "reply.text");
    let turn = ask(&[br#"{"method":"model","model":{"system":"Name it.","messages":[{"role":"user","text":"#, text, b"}]}}"])?;
    let note = get(turn, "turn.message.text");
    let post = br#"{"method":"http","http":{"method":"POST","headers":{"x-from":"frozen"},"body":"bm90ZQ==","credential":"key","url":"#;
    let http = get(ask(&[post, unsafe { URL }, b"}}"])?, "http");
    let before = get(ask(&[br#"{"method":"store.get","key":"note"}"#])?, "value");
    ask(&[br#"{"method":"store.set","key":"note","value":"#, note, b"}"])?;
    let keys = get(ask(&[br#"{"method":"store.keys"}"#])?, "keys");
    unsafe { log(b"filed".as_ptr(), 5) };
    let role = get(call, "targets.$.element.role");
    let facts = [role, get(http, "status"), get(http, "headers.x-filed"), get(http, "body"), before, keys].map(|fact| join(&[fact, b","]));
    Ok(join(&[br#"{"outcome":{"text":"#, note, br#","data":["#, join(&facts), text, b"]}}"]))
}

fn turn(message: &[&[u8]]) -> Result {
    let end = br#"},"ending":"finished","usage":{"inputTokens":9,"cachedInputTokens":4,"outputTokens":3,"reasoningTokens":1}}}"#;
    Ok(join(&[br#"{"turn":{"message":{"role":"assistant","#, join(message), end]))
}

/// Names a text if it has no tools. Otherwise it makes one call, and then ends the task with what it was sent.
fn generate(model: Text) -> Result {
    let (last, computer) = (get(model, "messages.$"), get(model, "computer"));
    if get(model, "tools.$") == b"null" {
        return turn(&[br#""text":"A "#, &get(last, "text")[1..]]);
    }
    let Some(before) = items(get(model, "messages")).nth(1) else {
        unsafe { poll_oneoff(&[0, 0, 1, 1_000_000, 0, 0], &mut [0; 4], 1, &mut 0) };
        let first: Text = match computer {
            b"null" => br#""name":"file-note","arguments":"{\"target\":\"css=h1\"}""#,
            _ => br#""name":"click","arguments":"{\"target\":\"750,250\"}","confirm":"This pays.""#,
        };
        return turn(&[br#""opaque":"signed","calls":[{"id":"first","#, first, b"}]"]);
    };
    let seen = [get(model, "model"), get(before, "opaque"), get(last, "results.$.callId"), get(computer, "width")].map(|fact| join(&[fact, b" "]));
    let arguments = join(&[br#"{"success":true,"message":"#, quote(join(&[join(&seen), get(last, "results.$.error.type")])), b"}"]);
    turn(&[br#""calls":[{"id":"last","name":"done","arguments":"#, quote(arguments), b"}]"])
}

fn decide(question: Text) -> Result {
    if get(question, "kind") == br#""output""# {
        let texts = get(question, "output.texts");
        let masked = allocate(texts.len());
        masked.copy_from_slice(texts);
        for (at, _) in texts.windows(6).enumerate().filter(|(_, word)| word == b"secret") {
            masked[at..at + 6].fill(b'#');
        }
        return Ok(join(&[br#"{"answer":{"verdict":"allow","texts":"#, masked, b"}}"]));
    }
    let refused = get(question, "action.targets.$.element.name") == br#""Forbidden""#
        || get(question, "navigation.url.path") == br#""/forbidden""#
        || get(question, "connection.host") == br#""localhost""#
        || get(question, "file.direction") == br#""upload""#;
    Ok(match refused {
        true => join(&[br#"{"answer":{"verdict":"deny","fix":"Do without.","reason":"The keeper refuses this "#, &get(question, "kind")[1..], b"}}"]),
        false => br#"{"answer":{"verdict":"allow"}}"#,
    })
}

#[no_mangle]
extern "C" fn bridle_abi_v1(length: usize) {
    unsafe { USED = KEPT };
    let request = receive(length);
    let result = match get(request, "method") {
        br#""describe""# => Ok(join(&[br#"{"manifest":"#, MANIFEST, b"}"])),
        br#""configure""# => {
            unsafe { (URL, KEPT) = (get(request, "settings.url"), USED) };
            Ok(&b"{}"[..])
        }
        br#""run""# => run(get(request, "call")),
        br#""generate""# => generate(get(request, "model")),
        br#""decide""# => decide(get(request, "question")),
        _ => Err(&br#"{"type":"plugin_failed","message":"The method is unknown."}"#[..]),
    };
    let response = result.unwrap_or_else(|error| join(&[br#"{"error":"#, error, b"}"]));
    unsafe { write(response.as_ptr(), response.len()) };
}
