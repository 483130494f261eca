//! Answers already computed, in fixed memory.
//!
//! The key covers all that the network sees and the moves asked about, so history needs no special
//! care. Only numbers are stored: a collision could misjudge a position but never suggest a move.
//!
//! One index, which needs no lock, points into several rings. A batch's answers go into one ring, so
//! a miss takes no lock and a whole batch takes one.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use foldhash::quality::FixedState;
use parking_lot::Mutex;

use super::{Answer, Query, prefetch};

const RINGS: usize = 16;
/// A typical answer's share of the rings, in numbers. It sets the size of the index.
const TYPICAL_LENGTH: usize = 128;
/// Before the logits come the key's two halves, the value and the moves left.
const HEADER: usize = 4;

pub struct Cache {
    /// From the lowest bit: 16 bits of a key, 4 for its answer's ring, and 44 of where that starts.
    index: Vec<AtomicU64>,
    rings: Vec<Mutex<Ring>>,
    batches: AtomicUsize,
    /// Part of every key, so that changing it empties the cache at no cost. It has no say in the slot.
    generation: AtomicU32,
}

/// Answers lie end to end, and new ones overwrite the oldest.
struct Ring {
    /// They start as zeros, which take up no memory until they are written.
    words: Vec<u32>,
    next: usize,
}

impl Cache {
    pub fn new(bytes: usize) -> Cache {
        let slots = (bytes / RINGS / (4 * TYPICAL_LENGTH + 8)).max(1);
        let ring = |_| Mutex::new(Ring { words: vec![0; slots * TYPICAL_LENGTH], next: 0 });
        Cache {
            index: vec![0; RINGS * slots].into_iter().map(AtomicU64::new).collect(),
            rings: (0..RINGS).map(ring).collect(),
            batches: 0.into(),
            generation: 0.into(),
        }
    }

    /// Afterwards it keeps and forgets just what a new cache would.
    pub fn clear(&self) {
        self.generation.fetch_add(2, Relaxed);
        self.batches.store(0, Relaxed);
        self.rings.iter().for_each(|ring| ring.lock().next = 0);
    }

    /// Also starts to fetch the key's slot, so a lookup is quicker for being put off a little.
    pub fn key(&self, query: &Query) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        query.planes.hash(&mut hasher);
        let (eights, rest) = query.moves.as_chunks::<8>();
        for eight in eights {
            hasher.write_u128(eight.iter().rfold(0, |n, mv| n << 16 | u128::from(mv.to_bits())));
        }
        rest.hash(&mut hasher);
        let key = (hasher.finish() ^ u64::from(self.generation.load(Relaxed))) | 1;
        prefetch(self.slot(key));
        key
    }

    fn slot(&self, key: u64) -> &AtomicU64 {
        &self.index[(((key >> 32) * self.index.len() as u64) >> 32) as usize]
    }

    /// Fills in the query's answer if it is known.
    pub fn get(&self, key: u64, query: &mut Query) -> bool {
        let entry = self.slot(key).load(Relaxed);
        if entry as u16 != key as u16 {
            return false;
        }
        // A ring is overwritten from the front, so an answer that still has its key is whole.
        let ring = self.rings[(entry >> 16) as usize % RINGS].lock();
        let stored = ring.words[(entry >> 20) as usize..].get(..HEADER + query.moves.len());
        let Some(&[low, high, value, moves_left, ref logits @ ..]) = stored else { return false };
        if [low, high] != [key as u32, (key >> 32) as u32] {
            return false;
        }
        let answer = &mut query.answer;
        [answer.value, answer.moves_left] = [value, moves_left].map(f32::from_bits);
        answer.broken = false;
        answer.logits.clear();
        answer.logits.extend(logits.iter().copied().map(f32::from_bits));
        true
    }

    /// Keeps a batch's answers, each with its key.
    pub fn put<'a>(&self, answers: impl IntoIterator<Item = (u64, &'a Answer)>) {
        let number = self.batches.fetch_add(1, Relaxed) % RINGS;
        let Ring { words, next } = &mut *self.rings[number].lock();
        for (key, answer) in answers {
            let length = HEADER + answer.logits.len();
            if answer.broken || length > words.len() {
                continue;
            }
            let start = if *next + length <= words.len() { *next } else { 0 };
            let (header, logits) = words[start..][..length].split_at_mut(HEADER);
            let [value, moves_left] = [answer.value, answer.moves_left].map(f32::to_bits);
            header.copy_from_slice(&[key as u32, (key >> 32) as u32, value, moves_left]);
            logits.iter_mut().zip(&answer.logits).for_each(|(word, logit)| *word = logit.to_bits());
            *next = start + length;
            let entry = (start as u64) << 20 | (number as u64) << 16 | u64::from(key as u16);
            self.slot(key).store(entry, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::{Network, StandIn, check};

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
            cache.put([(cache.key(query), &query.answer)]);
            assert_eq!(lookup(&cache, query).as_ref(), Some(&query.answer));
        }
        let kept: Vec<_> = queries.iter().filter_map(|q| Some((lookup(&cache, q)?, q))).collect();
        assert!((20..200).contains(&kept.len()), "{}", kept.len());
        assert!(kept.iter().all(|(answer, query)| *answer == query.answer));
    }

    #[test]
    fn the_key_covers_every_input() {
        let (cache, query) = (Cache::new(1 << 20), answered(1).remove(0));
        cache.put([(cache.key(&query), &query.answer)]);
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
        cache.put([(cache.key(&query), &query.answer)]);
        assert!(lookup(&cache, &query).is_none());
    }
}
