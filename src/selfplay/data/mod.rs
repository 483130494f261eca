//! Training records, and the batches made from them.
