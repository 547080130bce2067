//! Zip and gzip: damage to the wrapping, and to what a sound wrapping holds.

use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::*;

fn gzipped(_: &str, text: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(text).unwrap();
    gzip.finish().unwrap()
}

/// The file twice: packed, and stored as it is.
fn zipped(name: &str, text: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (folder, method) in [("a", CompressionMethod::Deflated), ("b", CompressionMethod::Stored)] {
        let options = SimpleFileOptions::default().compression_method(method);
        zip.start_file(format!("{folder}/{name}"), options).unwrap();
        zip.write_all(text).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn zips_and_gzips() {
    let (home, folder) = (TestHome::new(), tempfile::tempdir().unwrap());
    let import = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let args = json!({"path": path, "symbol": "XUSDT", "dry_run": true});
        home.operator().call("data import", args)
    };
    let packers = [("gz", gzipped as fn(&str, &[u8]) -> Vec<u8>), ("zip", zipped)];
    fuzz(|mutator| {
        let (&(name, text), &(extension, pack)) = (mutator.pick(FILES), mutator.pick(&packers));
        let (packed, outer) = (pack(name, text.as_bytes()), format!("{name}.{extension}"));
        let whole = import(&outer, &packed);
        assert_eq!(whole["error"], Value::Null, "{outer}");

        let bytes = pack(name, &mutator.bytes(text.as_bytes()));
        judge(&import(&outer, &bytes), (&outer, bytes.escape_ascii().to_string()));

        // The checksums leave a damaged wrapping no way to give other rows.
        let bytes = mutator.scratched(&packed);
        let reply = import(&outer, &bytes);
        if judge(&reply, (&outer, bytes.escape_ascii().to_string())) {
            assert_eq!(reply["data"]["sample"], whole["data"]["sample"], "{outer}");
        }
    });
}
