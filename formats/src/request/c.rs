//! Requests on C files.

use super::Request;
use super::flags::{Flags, Language, Style};
use crate::{Report, c};
use anyhow::{Context, Result, bail, ensure};

impl Request {
    pub(super) fn on_c(&mut self, command: &str, texts: &[&str]) -> Result<Report> {
        let Flags { file, define, undefine, include, compile_commands, .. } = self.flags.clone();
        let mut flags = c::Flags::default();
        (flags.define, flags.undefine, flags.include) = (define, undefine, include);
        flags.compile_commands = compile_commands;
        let name = file.clone().unwrap_or_else(|| "input.c".into());
        let unit = match (texts, file) {
            ([text], _) => Ok(c::Unit::new(&name, text, &flags)),
            ([], Some(path)) => c::Unit::open(&path, &flags),
            _ => bail!("C is read from one text, or from the `File`"),
        };
        unit.map_err(Into::into).and_then(|unit| self.on_unit(command, &unit)).context(name.display().to_string())
    }

    fn on_unit(&mut self, command: &str, unit: &c::Unit) -> Result<Report> {
        let Flags { proof, brute, all, format, to, .. } = self.flags;
        ensure!(!(proof || brute || all), "`Proof`, `Brute` and `All` suit only JSON; `extract` turns C into that");
        if (command, format) == ("check", Style::Sarif) {
            let mut log = c::Sarif::default();
            return Ok(log.check(unit, &mut self.worker)?.with_text(log.finish()));
        }
        self.refuse_sarif()?;
        Ok(match (command, to) {
            ("check", _) => c::check(unit, &mut self.worker),
            ("deps", _) => c::deps(unit, &mut self.worker),
            ("extract", _) => c::extract(unit, &mut self.worker),
            ("convert", Some(Language::Isl)) => c::to_isl(unit, &mut self.worker),
            ("convert", _) => bail!("C converts only to `isl`; `extract` makes JSON"),
            _ => bail!("`{command}` does not read C"),
        }?)
    }
}
