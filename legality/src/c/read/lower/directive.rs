//! Pragmas to directives. Each clause is taken only where OpenMP allows it, and any other is refused by name.

use super::Lowering;
use crate::c::ir::{Among, Atomic, Clauses, Directive, Expr, ExprKind, Form, Item, Layer, Map, Reducer, Schedule};
use crate::c::ir::{ScheduleKind, Section, Sharing, Span, SymbolId, Transform};
use crate::c::read::pragma::{Clause, Pragma};

/// For each argument of a clause, its expressions. One that is left out is `None`.
type Arguments = Vec<Vec<Option<Expr>>>;

/// The directive of this name, with no clauses yet.
fn named(name: &str, span: Span) -> Result<Directive, String> {
    let words = Vec::from_iter(name.split(' '));
    let (mut rest, mut layers) = (&words[..], Vec::new());
    let mut takes = |word: &str| rest.first() == Some(&word) && rest.split_off_first().is_some();
    layers.extend(takes("target").then(|| if takes("data") { Layer::Data } else { Layer::Target }));
    layers.extend(takes("teams").then_some(Layer::Teams));
    let is_distributed = takes("distribute");
    layers.extend(takes("parallel").then_some(Layer::Parallel));
    if words.contains(&"taskloop") {
        layers.extend((takes("master") || takes("masked")).then_some(Layer::Masked));
        layers.extend(takes("taskloop").then_some(Layer::Tasks));
    }
    let shared = |among| Form::Loop { among, is_simd: rest.last() == Some(&"simd") };
    let form = match rest {
        ["for"] | ["for", "simd"] => shared(if is_distributed { Among::Both } else { Among::Threads }),
        [] | ["simd"] if is_distributed => shared(Among::Teams),
        [] | ["simd"] if layers.contains(&Layer::Tasks) => shared(Among::Threads),
        [] => Form::Region,
        ["simd"] => shared(Among::Nobody),
        ["loop"] => shared(Among::Nearest),
        ["sections"] => Form::Sections,
        ["master" | "masked"] => Form::Masked,
        [word]
            if layers.is_empty()
                && let Some(form) = lone_form(word) =>
        {
            form
        }
        _ if name.contains("task") => return Err("tasks are not modelled".into()),
        _ => return Err(format!("`{name}` is not modelled")),
    };
    let keeps_counters = matches!(rest, [.., "simd" | "loop"]);
    let clauses = Clauses { is_concurrent: rest == ["loop"], keeps_counters, ..Clauses::default() };
    Ok(Directive { span, layers, form, clauses })
}

/// The forms that are part of no combined directive.
fn lone_form(word: &str) -> Option<Form> {
    Some(match word {
        "tile" => Form::Transform(Transform::Tile(Vec::new())),
        "stripe" => Form::Transform(Transform::Stripe(Vec::new())),
        "interchange" => Form::Transform(Transform::Interchange(Vec::new())),
        "reverse" => Form::Transform(Transform::Reverse),
        "unroll" => Form::Transform(Transform::Unroll(None)),
        "fuse" => Form::Transform(Transform::Fuse(Vec::new())),
        "section" => Form::Section,
        "single" => Form::Single,
        "critical" => Form::Critical(String::new()),
        "atomic" => Form::Atomic(Atomic::Update),
        "ordered" => Form::Ordered,
        "barrier" => Form::Barrier,
        "flush" => Form::Flush,
        "assume" => Form::Assume,
        _ => return None,
    })
}

impl Lowering<'_, '_> {
    /// `parsed` has the expressions that [`Clause::expressions`] lists, in their order.
    pub(super) fn directive(&self, pragma: &Pragma, parsed: Vec<Expr>, span: Span) -> Directive {
        let read = || {
            if pragma.is_malformed {
                return Err("the directive cannot be read".to_owned());
            }
            let mut directive = named(&pragma.name, span)?;
            let mut parsed = parsed.into_iter();
            for clause in &pragma.clauses {
                let mut take = |tokens: &&[&str]| if tokens.is_empty() { None } else { parsed.next() };
                let arguments =
                    clause.expressions().iter().map(|parts| parts.iter().map(&mut take).collect()).collect();
                self.clause(&mut directive, clause, arguments)
                    .ok_or_else(|| format!("this `{}` clause is not modelled on `{}`", clause.name, pragma.name))?;
            }
            Ok(directive)
        };
        read().unwrap_or_else(|cause| Directive::new(span, Form::Unmodelled(cause)))
    }

    fn clause(&self, directive: &mut Directive, clause: &Clause, arguments: Arguments) -> Option<()> {
        let [is_data, is_target, is_league, is_parallel, has_tasks] =
            [Layer::Data, Layer::Target, Layer::Teams, Layer::Parallel, Layer::Tasks].map(|it| directive.has(it));
        let (makes_team, Directive { form, clauses, .. }) = (directive.makes_team(), directive);
        let (among, is_simd) =
            if let Form::Loop { among, is_simd } = *form { (Some(among), is_simd) } else { (None, false) };
        let (is_loop, is_sections, is_single) = (among.is_some(), *form == Form::Sections, *form == Form::Single);
        let is_for = matches!(among, Some(Among::Threads | Among::Both)) && !has_tasks;
        let is_distributed = matches!(among, Some(Among::Teams | Among::Both));
        let has_copies = makes_team || is_target || is_loop || is_sections || is_single;
        let values =
            || arguments.iter().map(|parts| Some(self.load(parts.first()?.clone()?))).collect::<Option<Vec<_>>>();
        let only = || values().filter(|values| values.len() == 1)?.pop();
        let once = |slot: &mut Option<Expr>| slot.replace(only()?).is_none().then_some(());
        let words = clause.arguments.concat();
        let private = |copies_in, copies_out| Sharing::Private { copies_in, copies_out };
        match (clause.name, &clause.modifier[..], &mut *form) {
            ("private", "", _) if has_copies => self.items(clauses, private(false, false), arguments),
            ("firstprivate", "", _)
                if makes_team || is_target || is_for || is_distributed || is_sections || is_single =>
            {
                self.items(clauses, private(true, false), arguments)
            }
            ("lastprivate", "", _) if is_loop || is_sections => self.items(clauses, private(false, true), arguments),
            ("reduction", operator, _) if makes_team || is_loop || is_sections => {
                let operator = operator.trim_start_matches("default,").replace('-', "+");
                let reducer = Reducer::ALL.into_iter().find(|reducer| reducer.spelling() == operator)?;
                self.items(clauses, Sharing::Reduction(reducer), arguments)
            }
            ("if", modifier, _) => {
                let team = (is_parallel || has_tasks) && matches!(modifier, "" | "parallel" | "taskloop");
                let simd = is_simd && matches!(modifier, "" | "simd");
                let device = (is_target || is_data) && matches!(modifier, "" | "target" | "targetdata");
                let slots =
                    [(team, &mut clauses.team_if), (simd, &mut clauses.simd_if), (device, &mut clauses.device_if)];
                slots
                    .into_iter()
                    .filter(|(applies, _)| *applies)
                    .try_for_each(|(_, slot)| once(slot))
                    .filter(|()| team || simd || device)
            }
            ("num_threads", "", _) if is_parallel => once(&mut clauses.threads),
            ("num_teams", "", _) if is_league => once(&mut clauses.teams),
            ("thread_limit", "", _) if is_target || is_league => once(&mut clauses.thread_limit),
            ("device", "", _) if is_target || is_data => once(&mut clauses.device),
            ("priority", "", _) if has_tasks => only().map(|value| clauses.others.push(value)),
            ("num_tasks", "", _) if has_tasks && !is_parallel => {
                clauses.schedule = Some(Schedule { kind: ScheduleKind::Static, chunk: None });
                once(&mut clauses.threads)
            }
            ("grainsize", "", _) if has_tasks => {
                set(&mut clauses.schedule, Some(Schedule { kind: ScheduleKind::Other, chunk: Some(only()?) }))
            }
            ("map", modifier, _) if is_target || is_data => self.maps(clauses, modifier, arguments),
            ("defaultmap", "tofrom", _) if is_target && words == ["scalar"] => set(&mut clauses.maps_scalars, true),
            ("is_device_ptr", "", _) if is_target => Some(()),
            ("copyin", "", _) if is_parallel => variables(arguments).map(|all| clauses.copyin.extend(all)),
            ("copyprivate", "", Form::Single) => variables(arguments).map(|all| clauses.copyprivate.extend(all)),
            ("linear", modifier @ ("" | "step"), _) if is_for || is_simd => self.linear(clauses, modifier, arguments),
            ("order", "" | "reproducible" | "unconstrained", _) if is_loop && words == ["concurrent"] => {
                set(&mut clauses.is_concurrent, true)
            }
            ("bind", "", Form::Loop { among: among @ Among::Nearest, .. }) => {
                let all = [("thread", Among::Nobody), ("parallel", Among::Threads), ("teams", Among::Teams)];
                set(among, all.into_iter().find(|(word, _)| words == [*word])?.1)
            }
            ("holds", "", Form::Assume) => only().map(|fact| clauses.holds.push(fact)),
            ("depend" | "doacross", "sink", Form::Ordered | Form::Doacross) => {
                clauses.sinks.push(values()?);
                set(form, Form::Doacross)
            }
            ("depend" | "doacross", modifier, Form::Ordered) if modifier == "source" || words == ["source"] => {
                set(form, Form::Doacross)
            }
            ("collapse", "", _) if is_loop => once(&mut clauses.collapse),
            ("safelen", "", _) if is_simd => once(&mut clauses.safelen),
            (name @ ("schedule" | "dist_schedule"), modifier @ ("" | "monotonic" | "nonmonotonic" | "simd"), _)
                if if name == "schedule" { is_for } else { is_distributed } =>
            {
                let kind = match (*words.first()?, modifier) {
                    // Each team's chunks start where its own part does.
                    _ if among == Some(Among::Both) => ScheduleKind::Other,
                    ("static", "" | "monotonic") => ScheduleKind::Static,
                    ("dynamic", "" | "monotonic" | "nonmonotonic") => ScheduleKind::Dynamic,
                    ("static" | "dynamic" | "guided" | "auto" | "runtime", _) => ScheduleKind::Other,
                    _ => return None,
                };
                let chunk = if arguments.is_empty() { None } else { Some(only()?) };
                let Some(earlier) = clauses.schedule.replace(Schedule { kind, chunk }) else { return Some(()) };
                clauses.others.extend(earlier.chunk);
                (among == Some(Among::Both)).then_some(())
            }
            ("ordered", "", _) if is_for && !is_simd && words.is_empty() => set(&mut clauses.is_ordered, true),
            ("ordered", "", _) if is_for && !is_simd && !is_distributed => once(&mut clauses.ordered_loops),
            // On `target` it would make a task.
            ("nowait", "", _) if (is_for || is_sections || is_single) && !is_target && words.is_empty() => {
                set(&mut clauses.is_nowait, true)
            }
            ("aligned", _, _) if is_simd => set(&mut clauses.is_aligned, true),
            ("shared", "", _) if makes_team => {
                clauses.shared.extend(words.iter().filter_map(|name| self.find(name)));
                Some(())
            }
            ("default", "", _) if makes_team && matches!(words[..], ["shared" | "none"]) => {
                set(&mut clauses.shares_all, words == ["shared"])
            }
            // These say what holds without them, or only tune the speed.
            ("proc_bind", "", _) if is_parallel => Some(()),
            ("simdlen" | "nontemporal", "", _) if is_simd => Some(()),
            ("hint", "", Form::Critical(_) | Form::Atomic(_)) | ("threads", "", Form::Ordered) => Some(()),
            ("full", "", Form::Transform(Transform::Unroll(None))) => Some(()),
            // No order of memory is relied on: atomics and flushes never put other accesses in order here.
            ("seq_cst" | "acq_rel" | "release" | "acquire" | "relaxed", "", Form::Atomic(_) | Form::Flush) => Some(()),
            ("flush", "", Form::Flush) => Some(()),
            ("critical", "", Form::Critical(name)) => set(name, words.concat()),
            ("read", "", Form::Atomic(kind)) => set(kind, Atomic::Read),
            ("write", "", Form::Atomic(kind)) => set(kind, Atomic::Write),
            ("capture", "", Form::Atomic(kind)) => set(kind, Atomic::Capture),
            ("update", "", Form::Atomic(_)) => Some(()),
            ("partial", "", Form::Transform(Transform::Unroll(factor))) => set(factor, Some(values()?)),
            ("sizes", "", Form::Transform(Transform::Tile(all) | Transform::Stripe(all)))
            | ("permutation", "", Form::Transform(Transform::Interchange(all)))
            | ("looprange", "", Form::Transform(Transform::Fuse(all))) => set(all, values()?),
            _ => None,
        }
    }

    fn section(&self, parts: &[Option<Expr>]) -> Option<Section> {
        let load = |part: &Option<Expr>| part.clone().map(|part| self.load(part));
        parts.chunks_exact(2).map(|range| Some((load(&range[0])?, load(&range[1])))).collect()
    }

    fn maps(&self, clauses: &mut Clauses, modifier: &str, arguments: Arguments) -> Option<()> {
        let mut kinds = modifier.split(',').filter(|word| !matches!(*word, "" | "close" | "present"));
        let (copies_in, copies_out) = match (kinds.next(), kinds.next()) {
            (None | Some("tofrom"), None) => (true, true),
            (Some("to"), None) => (true, false),
            (Some("from"), None) => (false, true),
            (Some("alloc"), None) => (false, false),
            _ => return None,
        };
        for mut parts in arguments {
            let place = parts.remove(0).filter(Expr::is_place)?;
            let section = self.section(&parts)?;
            match clauses.maps.iter_mut().find(|it| it.place == place && it.section == section) {
                Some(it) => (it.copies_in, it.copies_out) = (it.copies_in || copies_in, it.copies_out || copies_out),
                None => clauses.maps.push(Map { place, section, copies_in, copies_out }),
            }
        }
        Some(())
    }

    fn linear(&self, clauses: &mut Clauses, modifier: &str, mut arguments: Arguments) -> Option<()> {
        let one = Expr { kind: ExprKind::Integer(1.into()), ty: self.target.int.into(), span: Span::default() };
        let step = if modifier == "step" { self.load(arguments.pop()?.pop()??) } else { one };
        let sharing = Sharing::Private { copies_in: true, copies_out: true };
        let item = |symbol| Item { step: Some(step.clone()), ..Item::new(symbol, sharing) };
        variables(arguments).map(|all| clauses.items.extend(all.into_iter().map(item)))
    }

    fn items(&self, clauses: &mut Clauses, sharing: Sharing, arguments: Arguments) -> Option<()> {
        for mut parts in arguments {
            let ExprKind::Variable(symbol) = parts.remove(0)?.kind else { return None };
            let section = self.section(&parts)?;
            match (clauses.items.iter_mut().find(|item| item.symbol == symbol), sharing) {
                (None, _) => clauses.items.push(Item { section, ..Item::new(symbol, sharing) }),
                // A variable may be in two clauses only if they are `firstprivate` and `lastprivate`.
                (Some(item), Sharing::Private { copies_in, copies_out })
                    if copies_in != copies_out
                        && item.sharing == (Sharing::Private { copies_in: copies_out, copies_out: copies_in }) =>
                {
                    item.sharing = Sharing::Private { copies_in: true, copies_out: true };
                }
                (Some(_), _) => return None,
            }
        }
        Some(())
    }
}

fn variables(arguments: Arguments) -> Option<Vec<SymbolId>> {
    arguments.iter().map(|parts| parts.first()?.as_ref()?.variable()).collect()
}

fn set<T>(slot: &mut T, value: T) -> Option<()> {
    *slot = value;
    Some(())
}
