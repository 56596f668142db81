//! Switches for the parts of the rule, so that a benchmark can show what each is worth.

/// A part of the default rule that `benches/score` can switch off. It is not a stable interface.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mechanism {
    RemoteRows,
    LargerSample,
    RepeatedValues,
    Standardizing,
    Microclusters,
    Outliers,
    FarGroups,
    Components,
    GraphLevels,
    ScoredLevels,
    ThirdPartyRows,
    Bends,
    SmallClusters,
    Mixtures,
    TouchingClasses,
    Margins,
    PlainBlobs,
    Anchors,
}

impl Mechanism {
    /// Every one, in the order of the stages.
    pub const ALL: [Self; 18] = [
        Self::RemoteRows,
        Self::LargerSample,
        Self::RepeatedValues,
        Self::Standardizing,
        Self::Microclusters,
        Self::Outliers,
        Self::FarGroups,
        Self::Components,
        Self::GraphLevels,
        Self::ScoredLevels,
        Self::ThirdPartyRows,
        Self::Bends,
        Self::SmallClusters,
        Self::Mixtures,
        Self::TouchingClasses,
        Self::Margins,
        Self::PlainBlobs,
        Self::Anchors,
    ];
}

/// The default rule, with at most one mechanism switched off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rule {
    pub without: Option<Mechanism>,
}

impl Rule {
    pub(super) fn uses(self, mechanism: Mechanism) -> bool {
        self.without != Some(mechanism)
    }
}
