//! Pragmas to directives. Each clause is taken only where OpenMP allows it, and any other is refused by name.

use super::Lowering;
use crate::c::ir::{Atomic, Clauses, Directive, Expr, ExprKind, Form, Item, Reducer, Schedule, ScheduleKind, Sharing};
use crate::c::ir::{Span, Transform};
use crate::c::read::pragma::{Clause, Pragma};

/// For each argument of a clause, its expressions. One that is left out is `None`.
type Arguments = Vec<Vec<Option<Expr>>>;

fn form(name: &str) -> Result<Form, String> {
    Ok(match name {
        "parallel" => Form::Region,
        "for" | "parallel for" => Form::Loop { is_shared: true, is_simd: false },
        "for simd" | "parallel for simd" => Form::Loop { is_shared: true, is_simd: true },
        "simd" => Form::Loop { is_shared: false, is_simd: true },
        "tile" => Form::Transform(Transform::Tile(Vec::new())),
        "stripe" => Form::Transform(Transform::Stripe(Vec::new())),
        "interchange" => Form::Transform(Transform::Interchange(Vec::new())),
        "reverse" => Form::Transform(Transform::Reverse),
        "unroll" => Form::Transform(Transform::Unroll(None)),
        "fuse" => Form::Transform(Transform::Fuse(Vec::new())),
        "sections" | "parallel sections" => Form::Sections,
        "section" => Form::Section,
        "single" => Form::Single,
        "master" | "masked" | "parallel master" | "parallel masked" => Form::Masked,
        "critical" => Form::Critical(String::new()),
        "atomic" => Form::Atomic(Atomic::Update),
        "ordered" => Form::Ordered,
        "barrier" => Form::Barrier,
        "flush" => Form::Flush,
        _ if name.contains("task") => return Err("tasks are not modelled".into()),
        _ => return Err(format!("`{name}` is not modelled")),
    })
}

impl Lowering<'_, '_> {
    /// `parsed` has the expressions that [`Clause::expressions`] lists, in their order.
    pub(super) fn directive(&self, pragma: &Pragma, parsed: Vec<Expr>, span: Span) -> Directive {
        let makes_team = pragma.name.starts_with("parallel");
        let read = || {
            if pragma.is_malformed {
                return Err("the directive cannot be read".to_owned());
            }
            let mut directive = Directive { span, makes_team, form: form(&pragma.name)?, clauses: Clauses::default() };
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
        let refused =
            |cause| Directive { span, makes_team: false, form: Form::Unmodelled(cause), clauses: Clauses::default() };
        read().unwrap_or_else(refused)
    }

    fn clause(&self, directive: &mut Directive, clause: &Clause, arguments: Arguments) -> Option<()> {
        let Directive { makes_team, form, clauses, .. } = directive;
        let (is_shared, is_simd) =
            if let Form::Loop { is_shared, is_simd } = *form { (is_shared, is_simd) } else { (false, false) };
        let (is_loop, is_sections, is_single) = (is_shared || is_simd, *form == Form::Sections, *form == Form::Single);
        let has_copies = *makes_team || is_loop || is_sections || is_single;
        let values =
            || arguments.iter().map(|parts| Some(self.load(parts.first()?.clone()?))).collect::<Option<Vec<_>>>();
        let only = || values().filter(|values| values.len() == 1)?.pop();
        let once = |slot: &mut Option<Expr>| slot.replace(only()?).is_none().then_some(());
        let words = clause.arguments.concat();
        let private = |copies_in, copies_out| Sharing::Private { copies_in, copies_out };
        match (clause.name, &clause.modifier[..], &mut *form) {
            ("private", "", _) if has_copies => self.items(clauses, private(false, false), arguments),
            ("firstprivate", "", _) if *makes_team || is_shared || is_sections || is_single => {
                self.items(clauses, private(true, false), arguments)
            }
            ("lastprivate", "", _) if is_loop || is_sections => self.items(clauses, private(false, true), arguments),
            ("reduction", operator, _) if has_copies && !is_single => {
                let operator = operator.trim_start_matches("default,").replace('-', "+");
                let reducer = Reducer::ALL.into_iter().find(|reducer| reducer.spelling() == operator)?;
                self.items(clauses, Sharing::Reduction(reducer), arguments)
            }
            ("if", modifier, _) => {
                let (team, simd) =
                    (*makes_team && matches!(modifier, "" | "parallel"), is_simd && matches!(modifier, "" | "simd"));
                let slots = [(team, &mut clauses.team_if), (simd, &mut clauses.simd_if)];
                slots
                    .into_iter()
                    .filter(|(applies, _)| *applies)
                    .try_for_each(|(_, slot)| once(slot))
                    .filter(|()| team || simd)
            }
            ("num_threads", "", _) if *makes_team => once(&mut clauses.threads),
            ("collapse", "", _) if is_loop => once(&mut clauses.collapse),
            ("safelen", "", _) if is_simd => once(&mut clauses.safelen),
            ("schedule", modifier @ ("" | "monotonic" | "nonmonotonic" | "simd"), _) if is_shared => {
                let kind = match (*words.first()?, modifier) {
                    ("static", "" | "monotonic") => ScheduleKind::Static,
                    ("dynamic", "" | "monotonic" | "nonmonotonic") => ScheduleKind::Dynamic,
                    ("static" | "dynamic" | "guided" | "auto" | "runtime", _) => ScheduleKind::Other,
                    _ => return None,
                };
                let chunk = if arguments.is_empty() { None } else { Some(only()?) };
                clauses.schedule.replace(Schedule { kind, chunk }).is_none().then_some(())
            }
            ("ordered", "", _) if is_shared && !is_simd && words.is_empty() => set(&mut clauses.is_ordered, true),
            ("nowait", "", _) if (is_shared || is_sections || is_single) && words.is_empty() => {
                set(&mut clauses.is_nowait, true)
            }
            ("aligned", _, _) if is_simd => set(&mut clauses.is_aligned, true),
            ("shared", "", _) if *makes_team => {
                clauses.shared.extend(words.iter().filter_map(|name| self.find(name)));
                Some(())
            }
            // These say what holds without them, or only tune the speed.
            ("proc_bind", "", _) if *makes_team => Some(()),
            ("default", "", _) if *makes_team && matches!(words[..], ["shared" | "none"]) => Some(()),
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

    fn items(&self, clauses: &mut Clauses, sharing: Sharing, arguments: Arguments) -> Option<()> {
        for mut parts in arguments {
            let ExprKind::Variable(symbol) = parts.remove(0)?.kind else { return None };
            let load = |part: &Option<Expr>| part.clone().map(|part| self.load(part));
            let section =
                parts.chunks_exact(2).map(|range| Some((load(&range[0])?, load(&range[1])))).collect::<Option<_>>()?;
            match (clauses.items.iter_mut().find(|item| item.symbol == symbol), sharing) {
                (None, _) => clauses.items.push(Item { symbol, sharing, section }),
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

fn set<T>(slot: &mut T, value: T) -> Option<()> {
    *slot = value;
    Some(())
}
