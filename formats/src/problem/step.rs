//! One step of a schedule, such as `{"Skew": "i", "By": "t", "Factor": 2}`.

use crate::json::{Text, Word, any_case};
use anyhow::{Context, Result, bail, ensure};
use legality::{Step, Steps};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::value::RawValue;

/// A change to named loops. It has one of the keys `Tile` to `Parallel`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Step")]
pub struct StepFile {
    /// Loops to tile, with `Sizes`. The tiles of `i` become the loop `i_tile`.
    #[serde(skip_serializing_if = "Option::is_none")]
    tile: Option<Vec<String>>,
    /// Two loops to swap, or three or more in their new order.
    #[serde(skip_serializing_if = "Option::is_none")]
    interchange: Option<Vec<String>>,
    /// A loop that gains `Factor` times the loop `By`.
    #[serde(skip_serializing_if = "Option::is_none")]
    skew: Option<String>,
    /// A loop whose iterations run `By` later.
    #[serde(skip_serializing_if = "Option::is_none")]
    shift: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reverse: Option<String>,
    /// The names of sibling loops to merge.
    #[serde(skip_serializing_if = "Option::is_none")]
    fuse: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    distribute: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parallel: Option<String>,
    /// Numbers, or terms in the parameters.
    #[serde(skip_serializing_if = "Option::is_none")]
    sizes: Option<Vec<Size>>,
    /// The other loop of a `Skew`, or the amount of a `Shift`.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "loop_or_amount")]
    by: Option<Text>,
    /// The default is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    factor: Option<Word>,
    /// Narrows the step to these statements.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    statements: Vec<String>,
}
any_case!(strict StepFile);
any_case!(written StepFile);

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
enum Size {
    Fixed(Word),
    Symbolic(Text),
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Size, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        let symbolic =
            |error| if raw.get().starts_with('"') { Text::deserialize(raw).map(Size::Symbolic) } else { Err(error) };
        Word::deserialize(raw).map(Size::Fixed).or_else(symbolic).map_err(D::Error::custom)
    }
}

impl Size {
    fn text(self) -> String {
        match self {
            Size::Fixed(size) => size.0.to_string(),
            Size::Symbolic(size) => size.0,
        }
    }
}

fn loop_or_amount<S: Serializer>(by: &Option<Text>, serializer: S) -> Result<S::Ok, S::Error> {
    match by.as_ref().and_then(|by| by.0.parse().ok()) {
        Some(amount) => serializer.serialize_i64(amount),
        None => by.serialize(serializer),
    }
}

pub fn read(files: Vec<StepFile>) -> Result<Steps> {
    files.into_iter().enumerate().try_fold(Steps::new(), |steps, (at, mut file)| {
        let statements = std::mem::take(&mut file.statements);
        Ok(steps.then(file.step().with_context(|| format!("Schedule.Steps[{at}]"))?).only(statements))
    })
}

pub fn write(steps: &Steps) -> Vec<StepFile> {
    let file = |(step, statements): (&Step, &[String])| {
        let mut file = StepFile { statements: statements.to_vec(), ..StepFile::default() };
        match step.clone() {
            Step::Tile(sizes) => {
                file.sizes = Some(sizes.iter().map(|(_, size)| Size::Fixed(Word(*size))).collect());
                file.tile = Some(sizes.into_iter().map(|(name, _)| name).collect());
            }
            Step::TileBy(sizes) => {
                let (names, sizes) = sizes.into_iter().map(|(name, size)| (name, Size::Symbolic(Text(size)))).unzip();
                (file.tile, file.sizes) = (Some(names), Some(sizes));
            }
            Step::Interchange(names) => file.interchange = Some(names),
            Step::Skew(name, by, factor) => {
                (file.skew, file.by, file.factor) = (Some(name), Some(Text(by)), Some(Word(factor)))
            }
            Step::Shift(name, amount) => (file.shift, file.by) = (Some(name), Some(Text(amount.to_string()))),
            Step::Reverse(name) => file.reverse = Some(name),
            Step::Fuse(names) => file.fuse = Some(names),
            Step::Distribute(name) => file.distribute = Some(name),
            Step::Parallel(name) => file.parallel = Some(name),
            _ => {}
        }
        file
    };
    steps.iter().map(file).collect()
}

impl StepFile {
    fn step(mut self) -> Result<Step> {
        let step = if let Some(names) = self.tile.take() {
            let sizes = self
                .sizes
                .take()
                .filter(|sizes| sizes.len() == names.len())
                .context("`Tile` needs `Sizes`, with one for each loop")?;
            let fixed = sizes.iter().map(|size| if let Size::Fixed(Word(size)) = size { Some(*size) } else { None });
            match fixed.collect::<Option<Vec<_>>>() {
                Some(fixed) => Step::Tile(names.into_iter().zip(fixed).collect()),
                None => Step::TileBy(names.into_iter().zip(sizes.into_iter().map(Size::text)).collect()),
            }
        } else if let Some(name) = self.skew.take() {
            Step::Skew(
                name,
                self.by.take().context("`Skew` needs `By`, a loop")?.0,
                self.factor.take().map_or(1, |factor| factor.0),
            )
        } else if let Some(name) = self.shift.take() {
            Step::Shift(
                name,
                self.by.take().and_then(|by| by.0.parse().ok()).context("`Shift` needs `By`, a 64-bit integer")?,
            )
        } else if let Some(names) = self.interchange.take() {
            Step::Interchange(names)
        } else if let Some(name) = self.reverse.take() {
            Step::Reverse(name)
        } else if let Some(names) = self.fuse.take() {
            Step::Fuse(names)
        } else if let Some(name) = self.distribute.take() {
            Step::Distribute(name)
        } else if let Some(name) = self.parallel.take() {
            Step::Parallel(name)
        } else {
            bail!("expected one of `Tile`, `Interchange`, `Skew`, `Shift`, `Reverse`, `Fuse`, `Distribute`, `Parallel`")
        };
        ensure!(self == StepFile::default(), "{} does not belong in this step", serde_json::to_string(&self)?);
        Ok(step)
    }
}
