//! Runs the sentence model.

use std::path::Path;
use std::sync::Mutex;

use fastembed::{
    InitOptionsUserDefined, Pooling, QuantizationMode, TextEmbedding, TokenizerFiles,
    UserDefinedEmbeddingModel,
};
use ort::environment::Environment;
use sha2::{Digest, Sha256};

use crate::error::{AtPath, Error, Result};

pub const DIMENSIONS: usize = 384;
/// A unit vector's components, times `SCALE`.
pub type Vector = [i8; DIMENSIONS];
/// Components rarely exceed a quarter, so this uses the whole range of a byte.
pub const SCALE: f32 = 500.0;
const MOST_TOKENS: usize = 96;

pub const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";

pub struct ModelFile {
    /// Its path in the repository.
    pub path: &'static str,
    pub size: u64,
    sha256: &'static str,
}

pub const FILES: [ModelFile; 5] = [
    ModelFile {
        path: "onnx/model_quantized.onnx",
        size: 22_972_370,
        sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    },
    ModelFile {
        path: "tokenizer.json",
        size: 711_661,
        sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
    ModelFile {
        path: "config.json",
        size: 650,
        sha256: "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7",
    },
    ModelFile {
        path: "special_tokens_map.json",
        size: 125,
        sha256: "b6d346be366a7d1d48332dbc9fdf3bf8960b5d879522b7799ddba59e76237ee3",
    },
    ModelFile {
        path: "tokenizer_config.json",
        size: 366,
        sha256: "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
    },
];

impl ModelFile {
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    pub fn verify(&self, bytes: &[u8], source: &str) -> Result<()> {
        let digest: String =
            Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        if digest == self.sha256 {
            return Ok(());
        }
        Err(Error::Embeddings(format!(
            "{source} is not the expected file from {REPOSITORY}: its SHA-256 is {digest}, not {}",
            self.sha256
        )))
    }

    /// Reads it from a flat folder or from a clone of the repository.
    pub fn read(&self, folder: &Path) -> Result<Vec<u8>> {
        let nested = folder.join(self.path);
        let path = if nested.is_file() { nested } else { folder.join(self.name()) };
        let bytes = std::fs::read(&path).at(&path)?;
        self.verify(&bytes, &path.display().to_string())?;
        Ok(bytes)
    }
}

/// Loads ONNX Runtime, once for the whole process. Without this, `ort` panics on first use.
pub fn load_runtime(library: &Path) -> Result<Environment> {
    static LOADED: Mutex<Option<Environment>> = Mutex::new(None);
    let mut loaded = crate::lock(&LOADED);
    if let Some(environment) = &*loaded {
        return Ok(environment.clone());
    }
    let builder = ort::init_from(library).map_err(|error| {
        Error::Embeddings(format!("cannot load ONNX Runtime from {}: {error}", library.display()))
    })?;
    let environment = builder.with_telemetry(false).build().map_err(failure)?;
    Ok(loaded.insert(environment).clone())
}

pub struct Model(TextEmbedding);

impl Model {
    /// The model runs on the calling thread, at its priority.
    pub fn load(folder: &Path, runtime: Environment) -> Result<Model> {
        let [onnx, tokenizer, config, special_tokens, tokenizer_config] =
            FILES.map(|file| file.read(folder));
        let onnx = onnx?;
        let tokenizer = TokenizerFiles {
            tokenizer_file: tokenizer?,
            config_file: config?,
            special_tokens_map_file: special_tokens?,
            tokenizer_config_file: tokenizer_config?,
        };
        let model = UserDefinedEmbeddingModel::new(onnx, tokenizer)
            .with_pooling(Pooling::Mean)
            .with_quantization(QuantizationMode::Dynamic);
        let options = InitOptionsUserDefined::new()
            .with_environment(runtime)
            .with_max_length(MOST_TOKENS)
            .with_intra_threads(1);
        TextEmbedding::try_new_from_user_defined(model, options).map(Model).map_err(failure)
    }

    /// How many tokens the model sees. A batch is padded to its longest text.
    pub fn length(&self, text: &str) -> usize {
        self.0.tokenizer.encode_fast(text, false).map_or(0, |encoding| encoding.len())
    }

    pub fn embed(&mut self, texts: &[&str]) -> Result<Vec<Vector>> {
        let embeddings = self.0.embed(texts, None).map_err(failure)?;
        Ok(embeddings
            .iter()
            .map(|unit| std::array::from_fn(|at| (unit[at] * SCALE).round() as i8))
            .collect())
    }
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::Embeddings(format!("the embedding model failed: {error}"))
}
