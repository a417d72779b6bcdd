//! A program's names as isl can read them: `p->x` becomes `p__x`, and `min` becomes `min_`. Different names stay different.

use super::program::{Program, Reference};
use omega::{Relation, Tuple};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) struct IslNames {
    pub params: Vec<String>,
    pub statements: Vec<String>,
    pub counters: Vec<Vec<String>>,
    arrays: FxHashMap<String, String>,
}

impl IslNames {
    pub fn of(program: &Program) -> IslNames {
        let (params, statements) = (readable(program.params(), &[]), program.statements());
        let mut arrays = Vec::from_iter(statements.iter().flat_map(|it| it.references()).map(|it| it.array.clone()));
        arrays.sort_unstable();
        arrays.dedup();
        let tuples = |names: &[String]| {
            let pairs = names.iter().zip(readable(names, &[]));
            Vec::from_iter(pairs.map(|(name, plain)| if name.is_empty() { String::new() } else { plain }))
        };
        IslNames {
            statements: tuples(&Vec::from_iter(statements.iter().map(|it| it.name.clone()))),
            counters: statements.iter().map(|it| readable(it.iters(), &params)).collect(),
            arrays: arrays.iter().cloned().zip(tuples(&arrays)).collect(),
            params,
        }
    }

    pub fn array(&self, reference: &Reference) -> Tuple {
        let name = self.arrays.get(&reference.array).map_or("", String::as_str);
        reference.member.as_deref().cloned().unwrap_or_else(|| Tuple::new(name, reference.subscripts.len()))
    }
}

fn readable(names: &[String], taken: &[String]) -> Vec<String> {
    let is_kept = |name: &String| Relation::is_name(name) && !taken.contains(name);
    let mut used = FxHashSet::from_iter(taken.iter().chain(names.iter().filter(|name| is_kept(name))).cloned());
    let rename = |name: &String| {
        if is_kept(name) {
            return name.clone();
        }
        let mut plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if plain.starts_with(|c: char| c.is_ascii_digit()) {
            plain.insert(0, '_');
        }
        while !Relation::is_name(&plain) || !used.insert(plain.clone()) {
            plain.push('_');
        }
        plain
    };
    names.iter().map(rename).collect()
}
