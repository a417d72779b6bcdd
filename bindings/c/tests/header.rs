//! The header is what the source says. `HEADER=overwrite` writes it again.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let mut bytes = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut bytes);
    // cbindgen can put only a type's own name before its variants.
    let prefixed = |line: &str| match line.strip_prefix("    ") {
        Some(variant) if variant.starts_with(char::is_uppercase) => format!("    OMEGA_{variant}\n"),
        _ => format!("{line}\n"),
    };
    let header: String = String::from_utf8(bytes).unwrap().lines().map(prefixed).collect();
    let path = root.join("include/omega.h");
    if std::env::var("HEADER").as_deref() == Ok("overwrite") {
        std::fs::write(&path, &header).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), header, "HEADER=overwrite rewrites it");
}
