//! The result of `race`.

use crate::json::{Name, Number, Pairs, Version, any_case};
use crate::options::Options;
use crate::stats::Stats;
use omega::Int;
use race::{Doubt, Kind, Limit, Point, Race, Report, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whether a launch can race.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "RaceResult")]
pub struct RacesFile {
    #[serde(rename = "Version", skip_serializing)]
    pub _version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    /// `null` means undecided.
    #[serde(deserialize_with = "Option::deserialize")]
    pub race: Option<bool>,
    /// Whether the launch has an execution.
    pub feasible: Option<bool>,
    /// One for each pair of operations that can race.
    #[schemars(required)]
    pub races: Option<Vec<RaceFile>>,
    /// The pairs that were left open.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undecided: Vec<[String; 2]>,
    /// What narrows the verdict: `TwoInstances`, `ThreeInstances`, `Iterations`, `Launch`, `OnlyPairs`, `NoCounterWrap`,
    /// `NoOffsetWrap` or `SameLayout`.
    #[schemars(required)]
    pub limits: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For a Triton kernel, all that is not understood, each with its line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub obstacles: Vec<String>,
    /// For a Triton kernel, where an offset can wrap, and what was given and not used.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "Race")]
pub struct RaceFile {
    pub first: String,
    pub second: String,
    /// `RAW`, `WAR` or `WAW`.
    pub kind: String,
    pub tensor: String,
    /// The first byte that both touch.
    pub byte: Number,
    params: Pairs<Number>,
    first_at: PointFile,
    second_at: PointFile,
    #[schemars(required)]
    pub verified: Option<bool>,
    /// False if it relies on a value that the model leaves free.
    #[schemars(required)]
    pub definite: Option<bool>,
    #[serde(default)]
    pub explanation: String,
    /// For a Triton kernel, where the two accesses are in its source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_line: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "Point")]
struct PointFile {
    pid: [Number; 3],
    lanes: Pairs<Number>,
    loops: Pairs<Number>,
    results: Pairs<Number>,
}
any_case!(open RacesFile, RaceFile, PointFile);
any_case!(written RacesFile, RaceFile, PointFile);

fn pairs(values: &[(String, Int)]) -> Pairs<Number> {
    values.iter().map(|(name, value)| (name, Number(value.clone()))).collect()
}

fn values(pairs: &Pairs<Number>) -> Vec<(String, Int)> {
    pairs.0.iter().map(|(name, value)| (name.clone(), value.0.clone())).collect()
}

pub fn reason(doubt: &Doubt, options: &Options) -> String {
    match doubt {
        Doubt::Stop(stop) => options.reason(*stop),
        Doubt::QueryTime => format!("{doubt}; `QueryTimeout` raises it"),
        _ => doubt.to_string(),
    }
}

pub fn kind(race: &Race) -> &'static str {
    match race.kind {
        Kind::ReadAfterWrite => "RAW",
        Kind::WriteAfterRead => "WAR",
        Kind::WriteAfterWrite => "WAW",
    }
}

/// The words of `Limits`.
pub const LIMITS: [(Limit, &str); 8] = [
    (Limit::Instances(2), "TwoInstances"),
    (Limit::Instances(3), "ThreeInstances"),
    (Limit::Iterations, "Iterations"),
    (Limit::Launch, "Launch"),
    (Limit::OnlyPairs, "OnlyPairs"),
    (Limit::NoCounterWrap, "NoCounterWrap"),
    (Limit::NoOffsetWrap, "NoOffsetWrap"),
    (Limit::SameLayout, "SameLayout"),
];

impl RacesFile {
    pub fn of(report: &Report, options: &Options) -> RacesFile {
        let limit = |limit: &Limit| {
            LIMITS.iter().find(|(own, _)| own == limit).map_or_else(|| limit.to_string(), |(_, word)| (*word).into())
        };
        let (race, reason) = match &report.verdict {
            Verdict::Unknown(doubt) => (None, Some(reason(doubt, options))),
            verdict => (Some(*verdict == Verdict::Races), None),
        };
        let (races, limits) =
            (Some(report.races.iter().map(RaceFile::of).collect()), Some(report.limits.iter().map(limit).collect()));
        let undecided = report.undecided.iter().map(|(pair, _)| pair.clone()).collect();
        RacesFile {
            _version: None,
            name: None,
            race,
            feasible: report.is_feasible,
            races,
            undecided,
            limits,
            reason,
            obstacles: Vec::new(),
            notes: Vec::new(),
            stats: None,
        }
    }
}

impl RaceFile {
    pub fn of(race: &Race) -> RaceFile {
        let point = |it: &Point| PointFile {
            pid: it.pid.clone().map(Number),
            lanes: pairs(&it.lanes),
            loops: pairs(&it.loops),
            results: pairs(&it.results),
        };
        let ([first, second], [first_at, second_at]) =
            (race.points.each_ref().map(|it| it.op.clone()), race.points.each_ref().map(point));
        let (kind, tensor, byte, params) =
            (kind(race).into(), race.tensor.clone(), Number(race.byte.clone()), pairs(&race.params));
        RaceFile {
            first,
            second,
            kind,
            tensor,
            byte,
            params,
            first_at,
            second_at,
            verified: Some(true),
            definite: Some(race.is_definite),
            explanation: race.explanation.clone(),
            first_file: None,
            first_line: None,
            second_file: None,
            second_line: None,
        }
    }

    /// The two operations.
    pub fn pair(&self) -> [String; 2] {
        [self.first.clone(), self.second.clone()]
    }

    /// The parameters and the two accesses that the file names.
    pub fn claim(&self) -> (Vec<(String, Int)>, [Point; 2]) {
        let points = [(&self.first, &self.first_at), (&self.second, &self.second_at)].map(|(op, file)| {
            let mut point = Point::default();
            (point.op, point.pid) = (op.clone(), file.pid.clone().map(Int::from));
            [point.lanes, point.loops, point.results] = [&file.lanes, &file.loops, &file.results].map(values);
            point
        });
        (values(&self.params), points)
    }
}
