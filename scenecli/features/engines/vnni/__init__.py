"""Vision transformers in int8 on x86 CPUs with AVX-512 VNNI, by kernels of our own."""
