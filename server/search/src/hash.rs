//! FNV-1a. Hashes are stored on disk, so they must not vary between builds or machines.

/// Stands for a constant's full name, across libraries.
pub type NameHash = u64;

pub fn hash(text: &str) -> u64 {
    extend(0xcbf2_9ce4_8422_2325, text)
}

/// Continues a hash: `extend(hash(a), b)` is the hash of `a` followed by `b`.
pub fn extend(state: u64, text: &str) -> u64 {
    text.bytes().fold(state, |state, byte| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// The hash of `name` inside the namespace with the given hash.
pub fn within(namespace: NameHash, name: &str) -> NameHash {
    extend(extend(namespace, "."), name)
}
