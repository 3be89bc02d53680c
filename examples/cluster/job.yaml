# A study as an indexed Job. Untested: it has not been run on a cluster.
# It needs an image with cachedrill and a shell, and a ReadWriteMany volume that holds shop.yaml.
# Afterwards, from the same image and in /study: cachedrill report shards/*
apiVersion: batch/v1
kind: Job
metadata:
  name: cachedrill-shop
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  template:
    spec:
      restartPolicy: OnFailure
      containers:
        - name: shard
          image: your-cachedrill-image
          workingDir: /study
          command:
            - sh
            - -c
            - 'shard=`expr $JOB_COMPLETION_INDEX + 1`; exec cachedrill run shop.yaml --jobs 2 --shard $shard/8 --out shards/$shard'
          resources:
            requests: {cpu: "2", memory: 1Gi}
          volumeMounts:
            - {name: study, mountPath: /study}
      volumes:
        - name: study
          persistentVolumeClaim: {claimName: cachedrill-study}
