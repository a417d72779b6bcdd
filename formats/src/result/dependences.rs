//! The result of `deps`.

use crate::json::{Name, Number, Version, any_case};
use crate::stats::Stats;
use legality::{Dependence, Dependences, Distance, Program, Site};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::value::RawValue;

/// The dependences of a nest or a program.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "DepsResult")]
pub struct DependencesFile {
    #[serde(rename = "Version", skip_serializing)]
    pub _version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    /// The direction vectors of all carried dependences. `null` means undecided.
    pub directions: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependences: Option<Vec<Entry>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loops: Option<Vec<LoopEntry>>,
    /// Runs of loops that can be tiled, as positions in `Loops`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bands: Option<Vec<Vec<usize>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "Dependence")]
pub struct Entry {
    /// The position of the earlier access in its nest, or in its statement with writes before reads.
    src: usize,
    dst: usize,
    src_stmt: String,
    dst_stmt: String,
    src_access: String,
    dst_access: String,
    /// `flow`, `anti` or `output`.
    kind: String,
    /// Whether both accesses are in one iteration of the loops around them.
    loop_independent: bool,
    /// The loops around both, as positions in `Loops`.
    loops: Vec<usize>,
    directions: Vec<String>,
    distance: Vec<Span>,
}

/// A constant distance, or its least and greatest value, where `null` means unbounded.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "PascalCase")]
enum Span {
    Constant(Number),
    Range { min: Option<Number>, max: Option<Number> },
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "Loop")]
pub struct LoopEntry {
    name: String,
    /// Its position in the original order.
    position: usize,
    statements: Vec<String>,
    /// Whether it carries no dependence.
    parallel: bool,
}
any_case!(open DependencesFile, Entry, LoopEntry);
any_case!(written DependencesFile, Entry, LoopEntry);

// An untagged enum would buffer its numbers as floats.
impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Span, D::Error> {
        #[derive(Deserialize)]
        #[serde(remote = "Self", rename_all = "PascalCase")]
        struct Range {
            min: Option<Number>,
            max: Option<Number>,
        }
        any_case!(strict Range);
        let text = <&RawValue>::deserialize(deserializer)?.get();
        let span = match text.starts_with('{') {
            true => serde_json::from_str(text).map(|Range { min, max }| Span::Range { min, max }),
            false => serde_json::from_str(text).map(Span::Constant),
        };
        span.map_err(|_| D::Error::custom("expected an integer, or an object with `Min` and `Max`"))
    }
}

impl DependencesFile {
    pub fn of(found: &Dependences, program: &Program) -> DependencesFile {
        let name = |statement: usize| program.statements()[statement].name().to_owned();
        let span = |Distance { min, max }: &Distance| match min {
            Some(constant) if min == max => Span::Constant(Number(constant.clone())),
            _ => Span::Range { min: min.clone().map(Number), max: max.clone().map(Number) },
        };
        let entry = |it: &Dependence| {
            let [(src, src_stmt, src_access), (dst, dst_stmt, dst_access)] =
                [it.src, it.dst].map(|site: Site| (site.reference, name(site.statement), program.text(site)));
            let (kind, loops, directions) = (it.kind.to_string(), it.loops.clone(), it.directions.clone());
            let (loop_independent, distance) = (it.is_loop_independent, it.distance.iter().map(span).collect());
            Entry {
                src,
                dst,
                src_stmt,
                dst_stmt,
                src_access,
                dst_access,
                kind,
                loop_independent,
                loops,
                directions,
                distance,
            }
        };
        let loops = found.loops.iter().map(|it| {
            let statements = it.statements.iter().copied().map(name).collect();
            LoopEntry { name: it.name.clone(), position: it.position, statements, parallel: it.is_parallel }
        });
        DependencesFile {
            directions: Some(found.directions().into_iter().map(String::from).collect()),
            dependences: Some(found.list.iter().map(entry).collect()),
            loops: Some(loops.collect()),
            bands: Some(found.bands.clone()),
            ..DependencesFile::default()
        }
    }

    /// The same as a few lines of text.
    pub fn lines(&self) -> Vec<String> {
        let (Some(entries), Some(loops), Some(bands)) = (&self.dependences, &self.loops, &self.bands) else {
            return Vec::from_iter(self.reason.iter().map(|reason| format!("undecided: {reason}")));
        };
        let end = |bound: &Option<Number>| bound.as_ref().map_or(String::new(), |n| n.0.to_string());
        let span = |span: &Span| match span {
            Span::Constant(n) => n.0.to_string(),
            Span::Range { min, max } => format!("{}..{}", end(min), end(max)),
        };
        let mut lines = vec![format!("{} dependence{}", entries.len(), if entries.len() == 1 { "" } else { "s" })];
        lines.extend(entries.iter().map(|it| {
            let distance = it.distance.iter().map(span).collect::<Vec<_>>().join(", ");
            let how = if it.loop_independent {
                "loop-independent".into()
            } else {
                format!("distance ({distance}), direction {}", it.directions.join(" "))
            };
            format!("  {:6} {} {} -> {} {}: {how}", it.kind, it.src_stmt, it.src_access, it.dst_stmt, it.dst_access)
        }));
        let role = |it: &LoopEntry| if it.parallel { "parallel" } else { "carries a dependence" };
        lines.extend(
            loops.iter().map(|it| format!("loop {} around {}: {}", it.name, it.statements.join(", "), role(it))),
        );
        lines.extend(bands.iter().map(|band| {
            let names: Vec<&str> = band.iter().map(|at| loops[*at].name.as_str()).collect();
            format!("band {} around {}: can be tiled", names.join(", "), loops[band[0]].statements.join(", "))
        }));
        lines
    }
}
