// The default ids are hashes of absolute paths, so each checkout would build another bundle.
module.exports = { optimization: { moduleIds: "natural", chunkIds: "natural" } };
