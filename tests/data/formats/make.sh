#!/usr/bin/env bash
# Makes the recordings in this folder: one synthetic phrase, as phones, browsers and editors save sound.
set -euo pipefail
cd "$(dirname "$0")"

encode() {
    ffmpeg -nostdin -loglevel error -y -i clean.wav "${@:1:$#-1}" -bitexact -map_metadata -1 "${!#}"
}

espeak-ng -v en-us --stdout "I think so" | sox -R -t wav - -r 16000 clean.wav vol 0.7
encode -ar 44100 -b:a 48k memo.m4a
encode -c:a alac lossless.m4a
encode -ar 44100 -b:a 48k stream.aac
encode -c:a libopus -b:a 24k message.ogg
encode -c:a libvorbis vorbis.ogg
encode -c:a libopus -b:a 32k -ac 2 -f webm - >browser.webm
encode -ar 44100 -b:a 48k -movflags frag_keyframe+empty_moov -f mp4 - >browser.mp4
encode -ar 44100 -b:a 48k song.mp3
encode clean.flac
encode -ar 11025 mac.aiff
encode -ar 8000 -c:a pcm_mulaw telephone.wav
encode -c:a adpcm_ima_wav dictaphone.wav
encode -f lavfi -i color=size=32x32:rate=5 -shortest -ar 48000 -b:a 48k video.mp4
encode -f lavfi -i color=size=32x32:rate=5 -shortest -ar 48000 -b:a 48k video.mov
encode -af "pan=5.1|FC=c0" -b:a 64k surround.m4a
encode -af "pan=5.1|FC=c0" -c:a libopus -b:a 96k surround.opus
encode -ar 8000 -c:a pcm_mulaw -rf64 always rf64.wav
encode -c:a libopus -b:a 24k -page_duration 100000 short-pages.opus
encode -c:a libvorbis -page_duration 100000 short-pages.ogg
encode -c:a libopus -b:a 32k -cluster_time_limit 100 short-clusters.webm
encode -b:a 32k -movflags empty_moov -frag_duration 250000 -f mp4 - >short-fragments.mp4
encode -f flac - | cat >streamed.flac

# These play something other than the phrase alone.
mkdir -p edited
encode -af apad=pad_dur=2 -ar 44100 -q:a 6 -write_xing 0 edited/no-xing.mp3
ffmpeg -nostdin -loglevel error -y -ss 0.5 -i video.mp4 -c copy -bitexact -map_metadata -1 edited/trimmed.mp4
ffmpeg -nostdin -loglevel error -y -i clean.flac -ss 0.2 -t 0.4 -c copy -bitexact -map_metadata -1 edited/trimmed.flac

# FFmpeg has no free HE-AAC encoder. high-efficiency.m4a and high-efficiency.aac are clean.wav at 48 kHz, encoded at
# 32 kbit/s by the syom crate, version 0.9, with `EncodeOptions::with_he`. FFmpeg remuxed the M4A with `-c copy`.
