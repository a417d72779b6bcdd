//! Gives the shared library the name under which `install` puts it.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libomega.dylib"),
        Ok("windows") => {}
        _ => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libomega.so.0"),
    }
}
