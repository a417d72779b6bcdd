//! Requests on Triton's IR.

use super::Request;
use super::flags::{Flags, Style};
use crate::triton::{self, Ir, Sarif};
use crate::{Report, file};
use anyhow::{Context, Result, bail};
use race::triton::Setup;

fn setup(flags: &Flags) -> Setup {
    let setup = Setup::default().grid(flags.grid.iter().map(|it| &it.0));
    let setup = flags.args.0.iter().fold(setup, |setup, (name, value)| setup.arg(name, &value.0));
    let setup =
        flags.init.0.iter().fold(setup, |setup, (name, values)| setup.init(name, values.iter().map(|it| &it.0)));
    let setup =
        flags.aliases.iter().fold(setup, |setup, it| setup.alias(&it.name, &it.of, it.bytes.clone().map(|it| it.0)));
    let setup = flags.assume.iter().fold(setup, Setup::assume);
    setup.barrier_before_release(flags.barrier_before_release).same_layout(flags.same_layout)
}

impl Request {
    pub(super) fn on_ttir(&mut self, command: &str, texts: &[&str]) -> Result<Report> {
        let Request { flags, worker } = self;
        let (path, setup) = (flags.file.as_deref().unwrap_or("kernel.ttir".as_ref()), setup(flags));
        let text = match (texts, &flags.file) {
            ([text], _) => text.to_string(),
            ([], Some(path)) => file::read(path).with_context(|| path.display().to_string())?,
            _ => bail!("Triton's IR is read from one text, or from the `File`"),
        };
        let (ir, mut log) = (Ir::new(path, &text), Sarif::default());
        Ok(match (command, flags.format) {
            ("race", Style::Sarif) => log.race(ir, &setup, worker).map(|report| report.with_text(log.finish())),
            ("race", _) => triton::race(ir, &setup, worker),
            ("extract", _) => triton::launch(ir, &setup, worker),
            _ => bail!("`{command}` does not read Triton's IR; `race` and `extract` do"),
        }?)
    }
}
