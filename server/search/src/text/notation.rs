//! What Lean's symbols and LaTeX's commands mean, in the words that Mathlib's names use.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// Each row is the words, the constant behind the first spelling (or `-`), and the spellings.
const ROWS: &str = r"
eq | Eq | =
ne | Ne | ≠ \ne \neq !=
beq | BEq.beq | ==
le | LE.le | ≤ <= \le \leq \leqslant
le | GE.ge | ≥ >= \ge \geq \geqslant
lt | LT.lt | <
lt | GT.gt | >
iff | Iff | ↔ <-> ⇔ ⟺ \iff \Leftrightarrow \leftrightarrow \Longleftrightarrow
and | And | ∧ \wedge \land
or | Or | ∨ \vee \lor
not | Not | ¬ \neg \lnot
forall | - | ∀ \forall
exists | Exists | ∃ \exists
exists unique | ExistsUnique | ∃!
eventually | Filter.Eventually | ∀ᶠ
frequently | Filter.Frequently | ∃ᶠ
ae | MeasureTheory.ae | ∀ᵐ ᵐ
add | HAdd.hAdd | +
sub | HSub.hSub | - −
mul | HMul.hMul | * \cdot
div | HDiv.hDiv | / \frac \dfrac \tfrac
mod | HMod.hMod | % \bmod \pmod \mod
pow | HPow.hPow | ^
sq | - | ²
inv | Inv.inv | ⁻¹ ^{-1}
smul | HSMul.hSMul | • \bullet
dvd | Dvd.dvd | ∣ \mid
sqrt | Real.sqrt | √
norm | Norm.norm | ‖ \| \lVert \Vert
inner | Inner.inner | ⟪
floor | Int.floor | ⌊ \lfloor
ceil | Int.ceil | ⌈ \lceil
choose | - | \binom
sum | Finset.sum | ∑ \sum
prod | Finset.prod | ∏ \prod
tsum sum | tsum | ∑'
tprod prod | tprod | ∏'
integral | MeasureTheory.integral | ∫ \int
lintegral integral | MeasureTheory.lintegral | ∫⁻
circle integral | circleIntegral | ∮ \oint
mem | Membership.mem | ∈ \in
not mem | Membership.mem | ∉ \notin
subset | HasSubset.Subset | ⊆ ⊇ \subseteq \subset \supseteq \supset
ssubset | HasSSubset.SSubset | ⊂ \subsetneq
union | Union.union | ∪ \cup
inter | Inter.inter | ∩ \cap
union | Set.iUnion | ⋃ \bigcup \bigsqcup
inter | Set.iInter | ⋂ \bigcap
sdiff | SDiff.sdiff | \ \setminus
compl | Compl.compl | ᶜ
empty | EmptyCollection.emptyCollection | ∅ \emptyset \varnothing
image | Set.image | ''
preimage | Set.preimage | ⁻¹'
sup | Max.max | ⊔ \sqcup
inf | Min.min | ⊓ \sqcap
sup | iSup | ⨆ \bigvee
inf | iInf | ⨅ \bigwedge
top | Top.top | ⊤
bot | Bot.bot | ⊥ \perp
top infinity | - | ∞ \infty
comp | Function.comp | ∘ \circ
comp | CategoryTheory.CategoryStruct.comp | ≫
comp | CategoryTheory.Functor.comp | ⋙
id | CategoryTheory.CategoryStruct.id | 𝟙 𝟭
hom | Quiver.Hom | ⟶
functor | CategoryTheory.Functor | ⥤
iso | CategoryTheory.Iso | ≅ \cong
equivalence | CategoryTheory.Equivalence | ≌
adjunction | CategoryTheory.Adjunction | ⊣ \dashv
op | Opposite | ᵒᵖ
equiv | Equiv | ≃ \simeq
embedding | Function.Embedding | ↪ \hookrightarrow
monoid hom | MonoidHom | →*
add hom | AddMonoidHom | →+
ring hom | RingHom | →+*
mul equiv | MulEquiv | ≃*
add equiv | AddEquiv | ≃+
ring equiv | RingEquiv | ≃+*
linear map | LinearMap | →ₗ
linear equiv | LinearEquiv | ≃ₗ
alg hom | AlgHom | →ₐ
alg equiv | AlgEquiv | ≃ₐ
finsupp | Finsupp | →₀
prod | Prod | × \times
prod | SProd.sprod | ×ˢ
sum | Sum | ⊕ \oplus
direct sum | DirectSum | ⨁ \bigoplus
tensor | TensorProduct | ⊗ \otimes ⨂ \bigotimes
quotient | HasQuotient.Quotient | ⧸
lie | Bracket.bracket | ⁅
mod eq | - | ≡ \equiv
append | HAppend.hAppend | ++
cons | List.cons | ::
nil | List.nil | []
prefix | List.IsPrefix | <+:
suffix | List.IsSuffix | <:+
and | Bool.and | &&
or | Bool.or | ||
shift left | HShiftLeft.hShiftLeft | <<<
shift right | HShiftRight.hShiftRight | >>>
bind | Bind.bind | >>=
coe | - | ↑
models | - | ⊨ \models
transpose | Matrix.transpose | ᵀ
units | Units | ˣ
closure | - | \overline
deriv | - | \partial
gradient | - | ∇ \nabla
nhds | nhds | 𝓝 \mathcal{N}
principal | Filter.principal | 𝓟
uniformity | uniformity | 𝓤
fourier | - | 𝓕
aleph | Cardinal.aleph0 | ℵ₀ ℵ
nat | Nat | ℕ \N \mathbb{N}
int | Int | ℤ \Z \mathbb{Z}
rat | Rat | ℚ \Q \mathbb{Q}
real | Real | ℝ \R \mathbb{R}
complex | Complex | ℂ \C \mathbb{C}
nnreal | NNReal | ℝ≥0
ennreal | ENNReal | ℝ≥0∞
enat | ENat | ℕ∞
phi | - | φ ϕ \varphi
epsilon | - | ε \varepsilon
 | - | → -> => ⇒ ⟹ \to \rightarrow \Rightarrow \implies \mapsto \Longrightarrow \longrightarrow
 | - | \mathrm \mathbb \mathcal \mathbf \mathfrak \mathscr \mathsf \text \operatorname \textbf \mathit
 | - | \left \right \bigl \bigr \big \Big \Bigl \Bigr \quad \qquad \ldots \dots \cdots \bar \hat \tilde
 | - | \langle \rangle \rVert \rfloor \rceil \lvert \rvert \begin \end \colon \, \; \! \{ \} \' \\ Type* Sort* //
";

/// Letters that name things. α, β, γ and ι are left out: they are nearly always variables.
const GREEK: &str = "δ delta ζ zeta η eta θ theta κ kappa μ mu ν nu π pi ρ rho σ sigma τ tau \
    χ chi ψ psi ω omega Γ gamma Δ delta Σ sigma Ω omega Λ lambda";

struct Meaning {
    words: &'static str,
    constant: Option<&'static str>,
    /// The row's first spelling, unless that is LaTeX.
    symbol: &'static str,
}

struct Table {
    meanings: FxHashMap<&'static str, Meaning>,
    /// Longest first.
    by_first_char: FxHashMap<char, Vec<&'static str>>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut meanings = FxHashMap::default();
    for row in ROWS.lines() {
        if let [words, constant, spellings] = row.splitn(3, " | ").collect::<Vec<_>>()[..] {
            let constant = (constant != "-").then_some(constant);
            let symbol = spellings
                .split(' ')
                .next()
                .filter(|first| first.len() == 1 || !first.starts_with('\\'));
            for spelling in spellings.split(' ') {
                meanings.insert(
                    spelling,
                    Meaning { words, constant, symbol: symbol.unwrap_or_default() },
                );
            }
        }
    }
    for pair in GREEK.split_whitespace().collect::<Vec<_>>().chunks(2) {
        meanings.insert(pair[0], Meaning { words: pair[1], constant: None, symbol: pair[0] });
    }
    let mut by_first_char = FxHashMap::<_, Vec<_>>::default();
    for &spelling in meanings.keys() {
        by_first_char.entry(spelling.chars().next().unwrap_or(' ')).or_default().push(spelling);
    }
    by_first_char
        .values_mut()
        .for_each(|spellings| spellings.sort_by_key(|spelling| usize::MAX - spelling.len()));
    Table { meanings, by_first_char }
});

/// The constant that a symbol stands for.
pub fn constant(symbol: &str) -> Option<&'static str> {
    TABLE.meanings.get(symbol)?.constant
}

/// The longest notation that starts `text`, and its words.
pub fn leading(text: &str) -> Option<(&'static str, &'static str)> {
    let spellings = TABLE.by_first_char.get(&text.chars().next()?)?;
    let is_letter = |c: char| c.is_ascii_alphabetic();
    let spelling = spellings.iter().find(|&&spelling| {
        // `\in` does not start `\infty`, and `\` does not start any command.
        let could_continue = spelling.ends_with(is_letter) || spelling == "\\";
        text.strip_prefix(spelling)
            .is_some_and(|rest| !(could_continue && rest.starts_with(is_letter)))
    })?;
    Some((spelling, TABLE.meanings[spelling].words))
}

/// LaTeX rewritten to look as much like Lean as spelling alone can make it.
pub fn latex_to_lean(latex: &str) -> String {
    let (mut lean, mut rest) = (String::new(), latex);
    while let Some(first) = rest.chars().next() {
        let command = rest[first.len_utf8()..].find(|c: char| !c.is_ascii_alphabetic());
        let (length, piece) = match (first, leading(rest)) {
            ('\\', _) if rest[1..].starts_with(['{', '}', '#']) => (2, &rest[1..2]),
            ('\\' | '^', Some((spelling, _))) => (spelling.len(), TABLE.meanings[spelling].symbol),
            // Any other command is likely to be a Greek variable.
            ('\\', None) => (command.map_or(rest.len(), |length| length + 1), "x"),
            ('{' | '}' | '_' | '$', _) => (1, ""),
            _ => {
                lean.push(first);
                rest = &rest[first.len_utf8()..];
                continue;
            }
        };
        lean.extend([" ", piece, " "]);
        rest = &rest[length..];
    }
    lean
}
