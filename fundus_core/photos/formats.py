"""The kinds of picture file that are read, and those that are not."""

SUFFIXES_READ = {
    "JPEG": ".jpg .jpeg .jpe .jfif",
    "PNG": ".png",
    "TIFF": ".tif .tiff",
    "BMP": ".bmp",
    "WebP": ".webp",
    "AVIF": ".avif",
    "JPEG 2000": ".jp2 .j2k .j2c .jpc .jpf .jpx",
    "DICOM": ".dcm .dicom",
}
SUFFIXES_NOT_READ = {
    "HEIC": ".heic .heif .hif",
    "Camera RAW": ".3fr .arw .cr2 .cr3 .crw .dng .nef .nrw .orf .pef .raf .raw .rw2 .sr2 .srw",
    "GIF": ".gif",
    "JPEG XL": ".jxl",
    "JPEG XR": ".jxr .wdp",
    "JPEG-LS": ".jls",
    "Netpbm": ".pbm .pgm .pnm .ppm",
    "Photoshop": ".psd",
    "Targa": ".tga",
    "Heidelberg E2E": ".e2e",
    "Topcon FDA and FDS": ".fda .fds",
}
NOT_READ = "{} files are not read. Export the picture as PNG, TIFF or JPEG."
