//! Answers already computed, in fixed memory.
//!
//! The key covers all that the network sees and the moves asked about, so history needs no special
//! care. Only numbers are stored: a collision could misjudge a position but never suggest a move.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::quality::FixedState;
use parking_lot::Mutex;

use super::{Query, prefetch};

const SHARDS: usize = 16;
/// A typical answer's share of the ring, in numbers. It sets the size of the index.
const TYPICAL_LENGTH: usize = 128;

pub struct Cache {
    shards: Vec<Mutex<Shard>>,
    /// The address of each shard's index, and their length.
    indexes: Vec<usize>,
    slots: usize,
    /// Part of every key, so that changing it empties the cache at no cost.
    generation: AtomicU64,
}

/// Answers lie end to end in a ring, where new ones overwrite the oldest. Both vectors start as
/// zeros, which take up no memory until they are written.
struct Shard {
    /// A key, and the value of `written` at which its answer starts.
    index: Vec<[u64; 2]>,
    ring: Vec<f32>,
    written: u64,
}

impl Cache {
    pub fn new(bytes: usize) -> Cache {
        let slots = (bytes / SHARDS / (4 * TYPICAL_LENGTH + 16)).max(1);
        let shard = |_| {
            let (index, ring) = (vec![[0; 2]; slots], vec![0.0; slots * TYPICAL_LENGTH]);
            Mutex::new(Shard { index, ring, written: 0 })
        };
        let shards: Vec<_> = (0..SHARDS).map(shard).collect();
        let indexes = shards.iter().map(|shard| shard.lock().index.as_ptr().addr()).collect();
        Cache { shards, indexes, slots, generation: AtomicU64::new(0) }
    }

    pub fn clear(&self) {
        self.generation.fetch_add(1, Ordering::Relaxed);
    }

    /// Also starts to fetch the key's slot, so a lookup is quicker for being put off a little.
    pub fn key(&self, query: &Query) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        (self.generation.load(Ordering::Relaxed), &query.planes).hash(&mut hasher);
        let (eights, rest) = query.moves.as_chunks::<8>();
        for eight in eights {
            hasher.write_u128(eight.iter().rfold(0, |n, mv| n << 16 | u128::from(mv.to_bits())));
        }
        rest.hash(&mut hasher);
        let key = hasher.finish() | 1;
        let (shard, slot) = self.locate(key);
        prefetch(self.indexes[shard] + slot * size_of::<[u64; 2]>());
        key
    }

    fn locate(&self, key: u64) -> (usize, usize) {
        ((key >> 1) as usize % SHARDS, (((key >> 32) * self.slots as u64) >> 32) as usize)
    }

    /// The key's shard, locked, and its slot in the index.
    fn slot(&self, key: u64) -> (parking_lot::MutexGuard<'_, Shard>, usize) {
        let (shard, slot) = self.locate(key);
        (self.shards[shard].lock(), slot)
    }

    /// Fills in the query's answer if it is known.
    pub fn get(&self, key: u64, query: &mut Query) -> bool {
        let (shard, slot) = self.slot(key);
        let ([found, start], capacity) = (shard.index[slot], shard.ring.len() as u64);
        if found != key || shard.written - start > capacity {
            return false;
        }
        let stored = shard.ring[(start % capacity) as usize..].get(..query.moves.len() + 2);
        let Some([value, moves_left, logits @ ..]) = stored else { return false };
        let answer = &mut query.answer;
        (answer.value, answer.moves_left, answer.broken) = (*value, *moves_left, false);
        logits.clone_into(&mut answer.logits);
        true
    }

    pub fn put(&self, key: u64, query: &Query) {
        let (answer, (mut shard, slot)) = (&query.answer, self.slot(key));
        let (length, capacity) = (answer.logits.len() as u64 + 2, shard.ring.len() as u64);
        if answer.broken || length > capacity {
            return;
        }
        let fits = shard.written % capacity + length <= capacity;
        let start = if fits { shard.written } else { shard.written.next_multiple_of(capacity) };
        let place = &mut shard.ring[(start % capacity) as usize..][..length as usize];
        (place[0], place[1]) = (answer.value, answer.moves_left);
        place[2..].copy_from_slice(&answer.logits);
        (shard.index[slot], shard.written) = ([key, start], start + length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::{Answer, Network, StandIn, check};

    fn answered(count: usize) -> Vec<Query> {
        let mut network = Network::stand_in(11, StandIn::evaluators(11, count, 1));
        let mut queries = check::sample_queries(&network.planes, 11, count);
        network.evaluators[0].evaluate(&mut queries).unwrap();
        queries
    }

    fn lookup(cache: &Cache, query: &Query) -> Option<Answer> {
        let mut blank = Query { answer: Answer::default(), ..query.clone() };
        cache.get(cache.key(query), &mut blank).then_some(blank.answer)
    }

    #[test]
    fn a_full_cache_forgets_but_never_lies() {
        let (cache, queries) = (Cache::new(60_000), answered(1000));
        for query in &queries {
            cache.put(cache.key(query), query);
            assert_eq!(lookup(&cache, query).as_ref(), Some(&query.answer));
        }
        let kept: Vec<_> = queries.iter().filter_map(|q| Some((lookup(&cache, q)?, q))).collect();
        assert!((20..200).contains(&kept.len()), "{}", kept.len());
        assert!(kept.iter().all(|(answer, query)| *answer == query.answer));
    }

    #[test]
    fn the_key_covers_every_input() {
        let (cache, query) = (Cache::new(1 << 20), answered(1).remove(0));
        cache.put(cache.key(&query), &query);
        let mut others = vec![query.clone(); query.planes.words.len() + 2];
        others[0].planes.ply += 1;
        others[1].moves.swap(0, 1);
        for (word, other) in others[2..].iter_mut().enumerate() {
            other.planes.words[word] ^= 1;
        }
        assert!(others.iter().all(|other| lookup(&cache, other).is_none()));
        assert!(lookup(&cache, &query).is_some());
        cache.clear();
        assert!(lookup(&cache, &query).is_none());
    }

    #[test]
    fn a_broken_answer_is_not_kept() {
        let (cache, mut query) = (Cache::new(1 << 20), answered(1).remove(0));
        query.read(11, &[0.5; 4840], f32::NAN, 0.1);
        assert!(query.answer.broken && query.answer.value == 0.0);
        cache.put(cache.key(&query), &query);
        assert!(lookup(&cache, &query).is_none());
    }
}
